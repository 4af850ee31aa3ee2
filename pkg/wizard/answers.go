package wizard

import (
	"encoding/json"
	"errors"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/installconfig"
)

// answers is the smallest install-config that holds what the wizard asks.
type answers struct {
	APIVersion string                 `json:"apiVersion"`
	Metadata   installconfig.Metadata `json:"metadata"`
	BaseDomain string                 `json:"baseDomain"`
	Platform   json.RawMessage        `json:"platform"`
	SSHKey     string                 `json:"sshKey"`
	PullSecret string                 `json:"pullSecret"`
}

// placeholders returns answers that are valid, so that whatever is wrong after
// one of them is replaced is wrong with that one.
func placeholders() answers {
	return answers{APIVersion: "v1", Metadata: installconfig.Metadata{Name: "a"}, BaseDomain: "a", Platform: []byte(`"none"`)}
}

func (a answers) parse() (*installconfig.Config, error) {
	data, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	config, _, err := installconfig.Parse(data)
	return config, err
}

// check returns the first thing that is wrong, without a line: there is no file yet.
func (a answers) check() error {
	_, err := a.parse()
	if invalid, ok := errors.AsType[*installconfig.Error](err); ok {
		finding := invalid.Findings[0]
		finding.Line = 0
		return errors.New(finding.String())
	}
	return err
}

func (a answers) yaml() ([]byte, error) {
	config, err := a.parse()
	if err != nil {
		return nil, err
	}
	// These are no defaults, which would change what older configs mean.
	config.Kubernetes.ControlPlaneTaint = "control-plane"
	config.Addons = addon.Names(func(a addon.Addon) bool { return slices.Contains(a.SuggestedOn, config.Platform.Name()) })
	return yaml.Marshal(config)
}
