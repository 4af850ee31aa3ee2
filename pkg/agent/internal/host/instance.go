package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/installer/installer/pkg/api"
)

// attributesDir is where the operating system's Afterburn writes what the cloud says of the machine.
const attributesDir = "/run/metadata"

// InstanceFlags returns kubelet's flags for the Node's provider ID and labels. It fails until Afterburn has run.
func InstanceFlags(root fs.FS, instance api.Instance) (string, error) {
	if instance == (api.Instance{}) {
		return "", nil
	}
	attributes, err := readAttributes(root)
	if err != nil {
		return "", err
	}
	// What the cloud does not tell is left out: a cluster works without it.
	expand := func(template string) string {
		known := true
		value := os.Expand(template, func(name string) string {
			known = known && attributes[name] != ""
			return attributes[name]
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

// readAttributes reads Fedora CoreOS's file or Flatcar's, which has older names for the same attributes, and the installer's.
func readAttributes(root fs.FS) (map[string]string, error) {
	prefixes := strings.NewReplacer("AFTERBURN_", "", "COREOS_EC2_", "AWS_", "COREOS_", "")
	for _, name := range []string{"afterburn", "flatcar"} {
		text, err := fs.ReadFile(root, path.Join(attributesDir[1:], name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		attributes := map[string]string{}
		ours, _ := fs.ReadFile(root, api.AttributesFile[1:]) // most platforms write none
		for line := range strings.Lines(string(text) + "\n" + string(ours)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			attributes[prefixes.Replace(key)] = value
		}
		return attributes, err
	}
	return nil, fmt.Errorf("neither afterburn.service nor coreos-metadata.service has written its file in %s", attributesDir)
}
