package create

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/destroy"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

const planTimeout = 30 * time.Minute

// createCluster is a row of steps that each do only what is still missing, so running it again resumes.
func (c *creation) createCluster(ctx context.Context) error {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = c.Limit(ctx, 0)
		defer cancel()
	}
	provisioner, cluster, err := c.preflight(ctx)
	if err != nil {
		return err
	}
	err = c.loadRelease(ctx, &cluster)
	switch {
	case errors.Is(err, graph.ErrOtherRelease) && c.store.Finished() && c.before == nil:
		c.Log.Warnf("Only waiting for the cluster: %v", err)
		return c.Waiter.ReportInstall(ctx)
	case errors.Is(err, graph.ErrOtherRelease) && c.before != nil:
		return fmt.Errorf("%w; make the change with the installer that made the cluster", err)
	case errors.Is(err, graph.ErrOtherRelease):
		return fmt.Errorf("%w; resume with the installer that began the cluster, or run `destroy cluster` and start again", err)
	case err != nil:
		return err
	}

	if c.before != nil {
		if err := c.beginChange(ctx, provisioner, cluster); err != nil {
			return err
		}
		c.Lap("drain")
	}
	if err := c.writeFiles(ctx); err != nil {
		return err
	}
	c.Lap("files")
	if err := c.store.Advance(asset.Sealed); err != nil {
		return err
	}
	if err := c.bringUp(ctx, provisioner, cluster); err != nil {
		return err
	}
	if err := c.store.Advance(asset.Finished); err != nil {
		return err
	}
	c.Waiter.LogInstalled()
	return nil
}

func (c *creation) planCluster(ctx context.Context, w io.Writer) error {
	ctx, cancel := c.Limit(ctx, planTimeout)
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
	if err := c.loadRelease(ctx, &cluster); err != nil {
		return err
	}
	if err := c.writeFiles(ctx); err != nil {
		return err
	}
	defer workdir.Tidy(c.Env)
	changes, err := planner.Plan(ctx, cluster)
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	for _, change := range changes {
		if _, err := fmt.Fprintln(w, change); err != nil {
			return err
		}
	}
	c.Log.Infof("Dry run: nothing was created, of %d planned", len(changes))
	return nil
}

// preflight describes the cluster and checks it, without writing a file or opening the release.
func (c *creation) preflight(ctx context.Context) (platform.Provisioner, platform.Cluster, error) {
	provisioner, ok := c.Provisioner()
	if !ok {
		return nil, platform.Cluster{}, fmt.Errorf("on platform %s you make the machines: run `create ignition-configs`, boot them from bootstrap.ign, "+
			"master.ign and worker.ign, then run `wait-for bootstrap-complete` and `wait-for install-complete`", c.Outside.Platform.Name())
	}
	// OpenTofu would delete all that is in a state which is not ours.
	if theirs := workdir.ProvisioningFiles(c.Env); len(theirs) > 0 && !c.store.Sealed() {
		return nil, platform.Cluster{}, fmt.Errorf("this install did not write %s; move that elsewhere, or use another directory", output.Summarize(theirs))
	}
	if err := c.Resolve(ctx, c.Site, c.Metadata, c.Fleet); err != nil {
		return nil, platform.Cluster{}, err
	}
	if c.before != nil {
		if err := c.checkFleet(); err != nil {
			return nil, platform.Cluster{}, err
		}
	}
	cluster := platform.Cluster{
		Dir:           c.Dir.Path,
		Config:        &c.Outside.Config,
		Site:          c.Site.Value().Site,
		Metadata:      c.Metadata.Value(),
		Machines:      c.Fleet.Value().Machines,
		Sets:          c.Fleet.Value().Sets,
		OSImage:       c.Setting("OS_IMAGE_OVERRIDE"),
		BootstrapGone: c.store.Reached(asset.Bootstrapped),
	}
	if c.Enabled("SKIP_PREFLIGHT_VALIDATIONS") {
		return provisioner, cluster, nil
	}
	return provisioner, cluster, exit.Infrastructure.Wrap(provisioner.Check(ctx, cluster))
}

// loadRelease adds the keys and the release, which may first have to be assembled.
func (c *creation) loadRelease(ctx context.Context, cluster *platform.Cluster) (err error) {
	if err := c.Resolve(ctx, c.Keys, c.Release); err != nil {
		return err
	}
	cluster.Keys = c.Keys.Value()
	cluster.Release, err = c.Outside.Release.OpenAs(ctx, c.Release.Value())
	return err
}

// writeFiles puts on disk all that a resume or a destroy needs.
func (c *creation) writeFiles(ctx context.Context) error {
	stage := []asset.Node{c.Objects, c.Pointers, c.Auth, c.MetadataFile, c.Kubectl}
	// People delete bootstrap.ign once it has served, for the keys in it.
	if !c.store.Reached(asset.Bootstrapped) {
		stage = append(stage, c.Bootstrap)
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
			return exit.Cluster.Wrap(err)
		}
	}
	if err := c.store.Advance(asset.Bootstrapped); err != nil {
		return err
	}
	if c.Enabled("PRESERVE_BOOTSTRAP") {
		c.Log.Warnf("%sPRESERVE_BOOTSTRAP is set: the bootstrap machine stays, with the cluster's keys, until you run `destroy bootstrap`", command.SettingPrefix)
	} else {
		c.Log.Info("Destroying the bootstrap resources...")
		if err := destroy.Remove(ctx, c.Env, destroy.BootstrapOnly(destroy.Resources(provisioner, cluster.Metadata))); err != nil {
			return err
		}
		if err := workdir.ForgetBootstrap(c.Env); err != nil {
			return err
		}
	}
	c.Lap("removing bootstrap")
	defer c.Lap("operators")
	return c.Waiter.Install(ctx)
}

// provision returns when the cluster's API answers, and does without the bootstrap machine.
func (c *creation) provision(ctx context.Context, provisioner platform.Provisioner, cluster platform.Cluster) error {
	c.Log.Infof("Creating infrastructure resources for %s...", cluster.Metadata.InfraID)
	made, err := provisioner.Provision(ctx, cluster)
	workdir.Tidy(c.Env)
	if err != nil {
		return exit.Infrastructure.Wrap(fmt.Errorf("%w\nRun `create cluster` again to resume, or `destroy cluster` to remove what was made", err))
	}
	if err := workdir.RecordOutputs(c.Env, c.store, made); err != nil {
		return err
	}
	c.Lap("machines")
	defer c.Lap("bootstrap")
	return c.Waiter.Bootstrap(ctx)
}
