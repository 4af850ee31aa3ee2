package install

import (
	"context"
	"errors"
	"fmt"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/platform"
)

// createCluster is a row of steps that each do only what is still missing, so running it again resumes.
func (c *creation) createCluster(ctx context.Context) error {
	provisioner, ok := c.provisioner()
	if !ok {
		return fmt.Errorf("on platform %s you make the machines: run `create ignition-configs`, boot them from bootstrap.ign, master.ign "+
			"and worker.ign, then run `wait-for bootstrap-complete` and `wait-for install-complete`", c.outside.platform.Name())
	}
	if c.options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = c.limit(ctx, 0)
		defer cancel()
	}
	cluster, err := c.plan(ctx)
	if err != nil {
		return err
	}
	if !c.enabled("SKIP_PREFLIGHT_VALIDATIONS") {
		if err := provisioner.Check(ctx, cluster); err != nil {
			return exitInfrastructure.wrap(err)
		}
	}

	if err := c.Resolve(ctx, c.release); err != nil {
		return err
	}
	cluster.Release, err = c.outside.release.openAs(ctx, c.release.Value())
	switch {
	case errors.Is(err, errOtherRelease) && c.store.Finished():
		c.log.Warnf("Only waiting for the cluster: %v", err)
		return c.waitForInstall(ctx)
	case errors.Is(err, errOtherRelease):
		return fmt.Errorf("%w; resume with the installer that began the cluster, or run `destroy cluster` and start again", err)
	case err != nil:
		return err
	}

	if err := c.writeAndSeal(ctx); err != nil {
		return err
	}
	if err := c.bringUp(ctx, provisioner, cluster); err != nil {
		return err
	}
	if err := c.store.Advance(asset.Finished); err != nil {
		return err
	}
	c.logInstalled()
	return nil
}

// plan describes the cluster without writing a file or opening the release.
func (c *creation) plan(ctx context.Context) (platform.Cluster, error) {
	if err := c.Resolve(ctx, c.site, c.metadata, c.fleet); err != nil {
		return platform.Cluster{}, err
	}
	return platform.Cluster{
		Dir:      c.dir.Path,
		Config:   &c.outside.config,
		Site:     c.site.Value().Site,
		Metadata: c.metadata.Value(),
		Machines: c.fleet.Value().Machines,
	}, nil
}

// writeAndSeal puts on disk all that a resume or a destroy needs, before the first resource exists.
func (c *creation) writeAndSeal(ctx context.Context) error {
	stage := []asset.Node{c.objects, c.pointers, c.auth, c.metadataFile, c.kubectl}
	// People delete bootstrap.ign once it has served, for the keys in it.
	if !c.store.Finished() {
		stage = append(stage, c.bootstrap)
	}
	if err := c.commit(ctx, stage...); err != nil {
		return err
	}
	return c.store.Advance(asset.Sealed)
}

func (c *creation) bringUp(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster) error {
	c.log.Infof("Creating infrastructure resources for %s...", cluster.Metadata.InfraID)
	if _, err := provisioner.Provision(ctx, cluster); err != nil {
		return exitInfrastructure.wrap(fmt.Errorf("%w\nRun `create cluster` again to resume, or `destroy cluster` to remove what was made", err))
	}
	if err := c.awaitBootstrap(ctx); err != nil {
		return err
	}
	if c.enabled("PRESERVE_BOOTSTRAP") {
		c.log.Warnf("%sPRESERVE_BOOTSTRAP is set: the bootstrap machine stays, with the cluster's keys, until you run `destroy bootstrap`", settingPrefix)
	} else {
		c.log.Info("Destroying the bootstrap resources...")
		if err := c.remove(ctx, bootstrapOnly(resources(provisioner, cluster.Metadata))); err != nil {
			return err
		}
	}
	return c.awaitInstall(ctx)
}
