package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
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
	config, _, err := i.parseConfig(text)
	if err != nil {
		return exitConfig.wrap(err)
	}
	i.log.Infof("%s is valid", installconfig.FileName)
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

// parseConfig also reads the snippets that the config names.
func (i *Installer) parseConfig(text []byte) (*installconfig.Config, snippets, error) {
	found := snippets{}
	config, notices, err := installconfig.ParseWith(text, func(name string) (err error) {
		found[name], err = i.readSnippet(name)
		return err
	})
	for _, notice := range notices {
		if notice.Level == installconfig.Warning {
			i.log.Warn(notice.Finding)
		} else {
			i.log.Info(notice.Finding)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	for _, pool := range pools(config) {
		if pool.Snippets != nil {
			err = errors.Join(err, ignition.CheckSnippets(config, ignition.Pool{Name: pool.Name, Snippets: found.of(pool)}))
		}
	}
	return config, found, err
}

func (c *creation) loadConfig(ctx context.Context) error {
	text, err := installconfig.Read(c.dir.Path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = c.supplyConfig(ctx)
	}
	if err != nil {
		return err
	}
	config, found, err := c.parseConfig(text)
	if err != nil {
		return err
	}
	c.outside.configText, c.outside.config, c.outside.snippets = text, *config, found
	c.outside.release.options.Addons = config.Addons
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
