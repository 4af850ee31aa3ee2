package install

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

// Stage is a step of an install. Each does the work of those before it.
type Stage string

// The stages, in order.
const (
	InstallConfig     Stage = "install-config"
	ManifestTemplates Stage = "manifest-templates"
	Manifests         Stage = "manifests"
	IgnitionConfigs   Stage = "ignition-configs"
	Cluster           Stage = "cluster"
)

// creation is one run of a stage.
type creation struct {
	*Installer
	*assets
	store *asset.Store
	// before is set if the run is to change a running cluster: it is the config that the cluster has.
	before *installconfig.Config
}

// Create runs a stage. Running it again, after a success or a failure, is always safe.
func (i *Installer) Create(ctx context.Context, stage Stage) error {
	return i.create(ctx, stage, func(c *creation) error { return i.investigate(ctx, c.run(ctx, stage)) })
}

// PlanCluster lists what the stage Cluster would make. It writes the files of the stages before, and makes nothing else.
func (i *Installer) PlanCluster(ctx context.Context, w io.Writer) error {
	return i.create(ctx, Cluster, func(c *creation) error { return c.planCluster(ctx, w) })
}

func (i *Installer) create(ctx context.Context, stage Stage, run func(*creation) error) error {
	if err := i.makeDir(); err != nil {
		return err
	}
	unlock, err := i.lock()
	if err != nil {
		return err
	}
	defer unlock()
	store, err := asset.Open(i.dir)
	if err != nil {
		return err
	}
	defer store.Close()

	i.log.Debugf("Creating %s in %s", stage, i.dir.Path)
	o := &outside{invoker: i.setting("INVOKER")}
	o.release.options = release.Options{Log: i.log, Override: i.setting("RELEASE_IMAGE_OVERRIDE")}
	defer o.release.close()
	c := &creation{Installer: i, assets: newAssets(store, o), store: store}
	if err := c.prepare(ctx, stage); err != nil {
		return err
	}
	return run(c)
}

// prepare reads the config, and refuses what the stage cannot act on.
func (c *creation) prepare(ctx context.Context, stage Stage) error {
	if err := c.checkForeignFiles(); err != nil {
		return err
	}
	// The templates are the same for every config, so they can be had before there is one.
	if stage == ManifestTemplates && !c.dir.Has(installconfig.FileName) && !c.store.Has(configID) {
		return nil
	}
	if err := c.loadConfig(ctx); err != nil {
		return exitConfig.wrap(err)
	}
	if err := c.checkEdits(stage); err != nil || stage == InstallConfig {
		return err
	}
	var err error
	if c.outside.platform, err = c.platform(c.outside.config.Platform.Name()); err != nil {
		return exitConfig.wrap(err)
	}
	// An image is one of the settings of machines.
	_, serves := c.outside.platform.(platform.BootServer)
	_, boots := c.outside.platform.(platform.Specifier)
	overridden := c.setting("OS_IMAGE_OVERRIDE") != ""
	if c.outside.ownImage = overridden && (boots || serves); overridden && !c.outside.ownImage {
		c.log.Warnf("%sOS_IMAGE_OVERRIDE is ignored: platform %s has no use for it", settingPrefix, c.outside.platform.Name())
	}
	return nil
}

func (c *creation) run(ctx context.Context, stage Stage) error {
	switch stage {
	case InstallConfig:
		return c.write(ctx, "Install-Config", []string{"."}, c.config)
	case ManifestTemplates:
		nodes := []asset.Node{c.templates}
		if c.outside.configText != nil {
			nodes = append(nodes, c.config)
		}
		return c.write(ctx, "Manifest templates", []string{templatesFolder}, nodes...)
	case Manifests:
		return c.write(ctx, "Manifests", []string{manifestsFolder, openshiftFolder}, c.machineFiles, c.manifests, c.objects, c.roles)
	case IgnitionConfigs:
		if err := c.write(ctx, "Ignition-Configs", []string{".", "auth"}, c.bootstrap, c.pointers, c.auth, c.metadataFile, c.network); err != nil {
			return err
		}
		c.announceNetwork()
		return c.exportRelease(ctx)
	case Cluster:
		return c.createCluster(ctx)
	}
	return fmt.Errorf("there is no stage %q", stage)
}

// write is a stage that ends with files.
func (c *creation) write(ctx context.Context, title string, folders []string, stage ...asset.Node) error {
	c.Request(stage...)
	if err := c.commit(ctx, stage...); err != nil {
		return err
	}
	paths := make([]string, len(folders))
	for n, folder := range folders {
		paths[n] = c.dir.Join(folder)
	}
	c.log.Infof("%s created in: %s", title, strings.Join(paths, " and "))
	return nil
}

func (c *creation) commit(ctx context.Context, stage ...asset.Node) error {
	if err := c.Resolve(ctx, stage...); err != nil {
		return err
	}
	return c.Commit()
}
