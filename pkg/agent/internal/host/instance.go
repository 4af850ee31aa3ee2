package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/installer/installer/pkg/api"
)

// attributesDir is where the operating system's Afterburn writes what the cloud says of the machine.
const attributesDir = "/run/metadata"

// afterburnTime is how long a machine that has the installer's attributes waits for Afterburn's too. That cannot read every config drive.
const afterburnTime = 2 * time.Minute

// InstanceFlags returns kubelet's flags for the Node's provider ID and labels. It fails until Afterburn has run.
func InstanceFlags(root fs.FS, instance api.Instance, waited time.Duration) (string, error) {
	if instance == (api.Instance{}) {
		return "", nil
	}
	attributes, err := readAttributes(root, waited)
	if err != nil {
		return "", err
	}
	// What the cloud does not tell is left out: a cluster works without it.
	expand := func(template string) string {
		known := true
		value := os.Expand(template, func(name string) string {
			value := attribute(attributes, name)
			known = known && value != ""
			return value
		})
		if !known {
			return ""
		}
		return value
	}

	var flags, labels []string
	if id := expand(instance.ProviderID); id != "" {
		flags = append(flags, "--provider-id="+id)
	}
	for key, template := range map[string]string{
		corev1.LabelTopologyRegion: instance.Region, corev1.LabelTopologyZone: instance.Zone, corev1.LabelInstanceTypeStable: instance.Type,
	} {
		// A flavor's name can be anything, and kubelet does not start with a bad label.
		if value := expand(template); value != "" && len(validation.IsValidLabelValue(value)) == 0 {
			labels = append(labels, key+"="+value)
		}
	}
	if slices.Sort(labels); len(labels) > 0 {
		flags = append(flags, "--node-labels="+strings.Join(labels, ","))
	}
	return strings.Join(flags, " "), nil
}

// attribute takes "NAME" or "NAME[n]", as api.Instance describes.
func attribute(attributes map[string]string, reference string) string {
	name, index, isPart := strings.Cut(strings.TrimSuffix(reference, "]"), "[")
	if !isPart {
		return attributes[name]
	}
	parts := strings.FieldsFunc(attributes[name], func(r rune) bool { return r == '.' || r == '/' })
	if n, err := strconv.Atoi(index); err == nil && n < len(parts) {
		return parts[n]
	}
	return ""
}

// readAttributes reads Fedora CoreOS's file or Flatcar's, which has older names for the same attributes, and the installer's.
func readAttributes(root fs.FS, waited time.Duration) (map[string]string, error) {
	theirs, err := fs.ReadFile(root, path.Join(attributesDir[1:], "afterburn"))
	if errors.Is(err, fs.ErrNotExist) {
		theirs, err = fs.ReadFile(root, path.Join(attributesDir[1:], "flatcar"))
	}
	ours, _ := fs.ReadFile(root, api.AttributesFile[1:]) // most platforms write none
	if err != nil && (ours == nil || waited < afterburnTime) {
		return nil, fmt.Errorf("neither afterburn.service nor coreos-metadata.service has written its file in %s", attributesDir)
	}
	prefixes := strings.NewReplacer("AFTERBURN_", "", "COREOS_EC2_", "AWS_", "COREOS_GCE_", "GCP_", "COREOS_", "")
	attributes := map[string]string{}
	for line := range strings.Lines(string(theirs) + "\n" + string(ours)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		attributes[prefixes.Replace(key)] = value
	}
	return attributes, nil
}
