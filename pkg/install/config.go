package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Format is a form of output for programs. The empty one is for people.
type Format string

// The formats.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// Validate checks the config offline, and writes nothing in the directory.
// Given a format, it prints the config with its defaults and without its secrets.
func (i *Installer) Validate(w io.Writer, format Format) error {
	text, err := installconfig.Read(i.dir.Path)
	if err != nil {
		return exitConfig.wrap(err)
	}
	config, err := i.parseConfig(text)
	if err != nil {
		return exitConfig.wrap(err)
	}
	if _, err := i.supported(config); err != nil {
		i.log.Warnf("The config is valid, but `create` will refuse it:\n%v", err)
	} else {
		i.log.Infof("%s is valid", installconfig.FileName)
	}
	if format == "" {
		return nil
	}
	return encode(w, format, config.Redacted())
}

func encode[T any](w io.Writer, format Format, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	data = append(data, '\n')
	if err == nil && format == YAML {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func (i *Installer) parseConfig(text []byte) (*installconfig.Config, error) {
	config, notices, err := installconfig.Parse(text)
	for _, notice := range notices {
		if notice.Level == installconfig.Warning {
			i.log.Warn(notice.Finding)
		} else {
			i.log.Info(notice.Finding)
		}
	}
	return config, err
}

// supported returns the config's platform, if this binary can act on all that the config asks for.
func (i *Installer) supported(config *installconfig.Config) (platform.Platform, error) {
	p, err := i.platform(config.Platform.Name())
	if fields := config.Unsupported(); len(fields) > 0 {
		err = errors.Join(err, fmt.Errorf("this installer cannot act on %s; remove that from %s",
			strings.Join(fields, ", "), installconfig.FileName))
	}
	return p, err
}

func (c *creation) loadConfig(ctx context.Context) error {
	text, err := installconfig.Read(c.dir.Path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = c.supplyConfig(ctx)
	}
	if err != nil {
		return err
	}
	config, err := c.parseConfig(text)
	if err != nil {
		return err
	}
	c.outside.configText, c.outside.config = text, *config
	return nil
}

// supplyConfig writes the missing config at once, so that no later failure loses the wizard's answers.
func (c *creation) supplyConfig(ctx context.Context) ([]byte, error) {
	text, err := asset.Recall[[]byte](c.store, configID)
	switch {
	case err != nil:
	case text != nil:
		c.log.Infof("Restoring %s from the state", installconfig.FileName)
	case c.options.Wizard != nil:
		text, err = c.options.Wizard(ctx)
	default:
		err = fmt.Errorf("%s has no %s; put one there, or run `create install-config` on a terminal to be asked for it",
			c.dir.Path, installconfig.FileName)
	}
	if err != nil {
		return nil, err
	}
	return text, c.dir.WriteFile(installconfig.FileName, text)
}
