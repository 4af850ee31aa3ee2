package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/platform"
)

const planTimeout = 30 * time.Minute

// createCluster is a row of steps that each do only what is still missing, so running it again resumes.
func (c *creation) createCluster(ctx context.Context) error {
	if c.options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = c.limit(ctx, 0)
		defer cancel()
	}
	provisioner, cluster, err := c.preflight(ctx)
	if err != nil {
		return err
	}
	err = c.equip(ctx, &cluster)
	switch {
	case errors.Is(err, errOtherRelease) && c.store.Finished() && c.before == nil:
		c.log.Warnf("Only waiting for the cluster: %v", err)
		return c.waitForInstall(ctx)
	case errors.Is(err, errOtherRelease) && c.before != nil:
		return fmt.Errorf("%w; make the change with the installer that made the cluster", err)
	case errors.Is(err, errOtherRelease):
		return fmt.Errorf("%w; resume with the installer that began the cluster, or run `destroy cluster` and start again", err)
	case err != nil:
		return err
	}

	if c.before != nil {
		if err := c.beginChange(ctx, provisioner, cluster); err != nil {
			return err
		}
		c.lap("drain")
	}
	if err := c.writeFiles(ctx); err != nil {
		return err
	}
	c.lap("files")
	if err := c.store.Advance(asset.Sealed); err != nil {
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

func (c *creation) planCluster(ctx context.Context, w io.Writer) error {
	ctx, cancel := c.limit(ctx, planTimeout)
	defer cancel()
	provisioner, cluster, err := c.preflight(ctx)
	if err != nil {
		return err
	}
	if c.before != nil {
		return c.planChange(w)
	}
	planner, ok := provisioner.(platform.Planner)
	if !ok {
		return fmt.Errorf("platform %s has no dry run; `create manifests` writes the machines that it would make", provisioner.Name())
	}
	if err := c.equip(ctx, &cluster); err != nil {
		return err
	}
	if err := c.writeFiles(ctx); err != nil {
		return err
	}
	defer c.tidy()
	changes, err := planner.Plan(ctx, cluster)
	if err != nil {
		return exitInfrastructure.wrap(err)
	}
	for _, change := range changes {
		if _, err := fmt.Fprintln(w, change); err != nil {
			return err
		}
	}
	c.log.Infof("Dry run: nothing was created, of %d planned", len(changes))
	return nil
}

// preflight describes the cluster and checks it, without writing a file or opening the release.
func (c *creation) preflight(ctx context.Context) (platform.Provisioner, platform.Cluster, error) {
	provisioner, ok := c.provisioner()
	if !ok {
		return nil, platform.Cluster{}, fmt.Errorf("on platform %s you make the machines: run `create ignition-configs`, boot them from bootstrap.ign, "+
			"master.ign and worker.ign, then run `wait-for bootstrap-complete` and `wait-for install-complete`", c.outside.platform.Name())
	}
	// OpenTofu would delete all that is in a state which is not ours.
	if theirs := c.provisioningFiles(); len(theirs) > 0 && !c.store.Sealed() {
		return nil, platform.Cluster{}, fmt.Errorf("this install did not write %s; move that elsewhere, or use another directory", summarize(theirs))
	}
	if err := c.Resolve(ctx, c.site, c.metadata, c.fleet); err != nil {
		return nil, platform.Cluster{}, err
	}
	if c.before != nil {
		if err := c.checkFleet(); err != nil {
			return nil, platform.Cluster{}, err
		}
	}
	cluster := platform.Cluster{
		Dir:           c.dir.Path,
		Config:        &c.outside.config,
		Site:          c.site.Value().Site,
		Metadata:      c.metadata.Value(),
		Machines:      c.fleet.Value().Machines,
		Sets:          c.fleet.Value().Sets,
		OSImage:       c.setting("OS_IMAGE_OVERRIDE"),
		BootstrapGone: c.store.Reached(asset.Bootstrapped),
	}
	if c.enabled("SKIP_PREFLIGHT_VALIDATIONS") {
		return provisioner, cluster, nil
	}
	return provisioner, cluster, exitInfrastructure.wrap(provisioner.Check(ctx, cluster))
}

// equip adds the keys and the release, which may first have to be assembled.
func (c *creation) equip(ctx context.Context, cluster *platform.Cluster) (err error) {
	if err := c.Resolve(ctx, c.keys, c.release); err != nil {
		return err
	}
	cluster.Keys = c.keys.Value()
	cluster.Release, err = c.outside.release.openAs(ctx, c.release.Value())
	return err
}

// writeFiles puts on disk all that a resume or a destroy needs.
func (c *creation) writeFiles(ctx context.Context) error {
	stage := []asset.Node{c.objects, c.pointers, c.auth, c.metadataFile, c.kubectl}
	// People delete bootstrap.ign once it has served, for the keys in it.
	if !c.store.Reached(asset.Bootstrapped) {
		stage = append(stage, c.bootstrap)
	}
	return c.commit(ctx, stage...)
}

func (c *creation) bringUp(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster) error {
	wasDown := c.store.Finished() && !c.answers(ctx)
	if err := c.provision(ctx, provisioner, cluster); err != nil {
		return err
	}
	if cluster.BootstrapGone {
		if err := c.finishChange(ctx, provisioner, cluster, wasDown); err != nil {
			return exitCluster.wrap(err)
		}
	}
	if err := c.store.Advance(asset.Bootstrapped); err != nil {
		return err
	}
	if c.enabled("PRESERVE_BOOTSTRAP") {
		c.log.Warnf("%sPRESERVE_BOOTSTRAP is set: the bootstrap machine stays, with the cluster's keys, until you run `destroy bootstrap`", settingPrefix)
	} else {
		c.log.Info("Destroying the bootstrap resources...")
		if err := c.remove(ctx, bootstrapOnly(resources(provisioner, cluster.Metadata))); err != nil {
			return err
		}
		if err := c.forgetBootstrap(); err != nil {
			return err
		}
	}
	c.lap("removing bootstrap")
	defer c.lap("operators")
	return c.awaitInstall(ctx)
}

// provision returns when the cluster's API answers, and does without the bootstrap machine.
func (c *creation) provision(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster) error {
	c.log.Infof("Creating infrastructure resources for %s...", cluster.Metadata.InfraID)
	made, err := provisioner.Provision(ctx, cluster)
	c.tidy()
	if err != nil {
		return exitInfrastructure.wrap(fmt.Errorf("%w\nRun `create cluster` again to resume, or `destroy cluster` to remove what was made", err))
	}
	if err := c.record(made); err != nil {
		return err
	}
	c.lap("machines")
	defer c.lap("bootstrap")
	return c.awaitBootstrap(ctx)
}
