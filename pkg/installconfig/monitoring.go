package installconfig

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

// Monitoring holds the settings of the add-on `monitoring`.
type Monitoring struct {
	// How long Prometheus keeps its data, such as `36h` or `2w`. The default is
	// `7d`.
	Retention string `json:"retention,omitempty"`

	// The size of a volume for the data, such as `20Gi`. It needs the add-on
	// `storage`. Without a volume, the data is lost when the pod is replaced.
	VolumeSize string `json:"volumeSize,omitempty"`

	// The text of a Prometheus rule file of your own, in a block that starts
	// with `|`.
	Rules string `json:"rules,omitempty"`

	// The text of Alertmanager's config, likewise. Without one, alerts are sent
	// nowhere.
	Alertmanager string `json:"alertmanager,omitempty"`
}

var (
	retention = regexp.MustCompile(`^[1-9][0-9]{0,3}[hdwy]$`)
	// alertmanagerSecret finds the values that may be credentials.
	alertmanagerSecret = regexp.MustCompile(`(?:url|password|token|secret|key|credentials)"?:\s*["']?([^\s"',}]{8,})`)
)

func (c *Config) checkMonitoring(r *report) {
	m := c.Monitoring
	if m != (Monitoring{}) && !slices.Contains(c.Addons, api.MonitoringAddon) {
		r.warnf("monitoring", "has no effect until addons lists monitoring")
	}
	checkMatch(r, "monitoring.retention", m.Retention, retention, "a number of hours, days, weeks or years, such as 36h or 2w")
	if size, err := resource.ParseQuantity(m.VolumeSize); m.VolumeSize != "" && (err != nil || size.Value() < 1<<30) {
		r.errorf("monitoring.volumeSize", "%s is not a size of at least 1Gi, such as 20Gi", show(m.VolumeSize))
	} else if m.VolumeSize != "" && !slices.Contains(c.Addons, "storage") {
		r.errorf("monitoring.volumeSize", "needs the add-on storage; add that to addons")
	}
	checkEmbedded(r, "monitoring.rules", m.Rules, "groups")
	checkEmbedded(r, "monitoring.alertmanager", m.Alertmanager, "route")
}

// checkEmbedded checks the outline of a file's text. `create` has the programs' own checkers read the rest.
func checkEmbedded(r *report, path, text, key string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	root, err := yamltree.Parse([]byte(text))
	if err != nil {
		r.errorf(path, "is not valid YAML: %v", err)
	} else if !slices.ContainsFunc(root.Children, func(child *yamltree.Node) bool { return child.Key == key }) {
		r.errorf(path, "must be the text of a file that has the key %s, in a block that starts with |", key)
	}
}

func (m Monitoring) secrets() (secrets []string) {
	for _, match := range alertmanagerSecret.FindAllStringSubmatch(m.Alertmanager, -1) {
		secrets = append(secrets, match[1])
	}
	return secrets
}
