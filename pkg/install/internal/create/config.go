package create

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/release"
)

func (c *creation) loadConfig(ctx context.Context) error {
	text, err := installconfig.Read(c.Dir.Path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = c.supplyConfig(ctx)
	}
	if err != nil {
		return err
	}
	if c.Outside.Defaults, err = workdir.Defaults(c.store); err != nil {
		return err
	}
	if !c.store.Has(graph.ConfigID) {
		c.Outside.Defaults.KubernetesVersion = release.DefaultMinor(c.Outside.Release.Options.Override)
	}
	config, found, err := workdir.ParseConfig(c.Env, c.Outside.Defaults, text)
	if err != nil {
		return err
	}
	c.Outside.ConfigText, c.Outside.Config, c.Outside.Snippets = text, *config, found
	c.Outside.Release.Options.Addons = addon.On(config.Platform.Name(), config.Addons)
	return nil
}

// supplyConfig writes the missing config at once, so that no later failure loses the wizard's answers.
func (c *creation) supplyConfig(ctx context.Context) ([]byte, error) {
	text, err := asset.Recall[[]byte](c.store, graph.ConfigID)
	switch {
	case err != nil:
	case text != nil:
		c.Log.Infof("Restoring %s from the state", installconfig.FileName)
	case c.Wizard != nil:
		text, err = c.Wizard(ctx)
	default:
		err = fmt.Errorf("%s has no %s; put one there, or run `create install-config` on a terminal to be asked for it",
			c.Dir.Path, installconfig.FileName)
	}
	if err != nil {
		return nil, err
	}
	return text, c.Dir.WriteFile(installconfig.FileName, text)
}

// checkEdits tells the user which edits count, and refuses those that cannot.
func (c *creation) checkEdits(stage Stage) error {
	entries, err := c.Survey()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Status == asset.Edited && (entry.Path == graph.MetadataFile || entry.Path == graph.PasswordFile) {
			return fmt.Errorf("%s is a record, and editing it changes nothing in the cluster; remove it, and it is written again", entry.Path)
		}
	}
	if c.store.Sealed() {
		return c.checkLateEdits(stage, entries)
	}
	if stage == InstallConfig || stage == ManifestTemplates {
		return nil
	}
	if err := workdir.CheckStrays(c.Env); err != nil {
		return err
	}
	workdir.ReportEdits(c.Env, entries)
	if stage == Manifests {
		return nil
	}
	var errs []error
	for _, entry := range entries {
		if entry.Status == asset.Edited && strings.HasSuffix(entry.Path, graph.IgnitionSuffix) {
			errs = append(errs, workdir.CheckIgnition(c.Env, entry.Path))
		}
	}
	return errors.Join(errs...)
}
