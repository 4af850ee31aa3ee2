package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
)

const versionField = "kubernetes.version"

// chooseMinor says which release to open: the one that the machines have, or else the one that the config or the defaults name.
func (c *creation) chooseMinor() error {
	options := &c.Outside.Release.Options
	options.Minor = cmp.Or(c.Outside.Config.Kubernetes.Version, c.Outside.Defaults.KubernetesVersion, installconfig.Format1Defaults().KubernetesVersion)
	if !c.store.Sealed() {
		return nil
	}
	recorded, err := asset.Recall[api.Release](c.store, graph.ReleaseID)
	if options.Minor = upgrade.Minor(recorded); c.store.Reached(asset.Bootstrapped) {
		options.Installed = recorded
	}
	return err
}

// noteSupport names the field, for a new cluster whose minor gets no more patches.
func (c *creation) noteSupport() {
	minors := lock.Embedded().Minors
	if minor, err := lock.Embedded().Minor(versions.MinorOf(c.Release.Value().Version)); err == nil && !minor.Supported(time.Now()) {
		c.Log.Infof("Kubernetes %s left support on %s; %s chooses another minor, up to %s", minor.Name(), minor.SupportEnds, versionField, minors[len(minors)-1].Name())
	}
}

// chooseRelease decides which release a directory that has machines is to have, and so what it may render again.
func (c *clusterRun) chooseRelease(ctx context.Context) error {
	if (c.Upgrade || c.Rollback) && !c.bootstrapped {
		return errNoCluster
	}
	if !c.store.Sealed() {
		return nil
	}
	if err := c.checkNoRotation(); err != nil && (c.Upgrade || c.Rollback) {
		return err
	}
	recorded, err := asset.Recall[api.Release](c.store, graph.ReleaseID)
	if err != nil {
		return err
	}
	record, err := workdir.ReadUpgrade(c.store)
	switch {
	case err != nil:
	case c.Upgrade:
		err = c.chooseUpgrade(ctx, recorded, record)
	case c.Rollback:
		err = c.chooseRollback(recorded, record)
	case record.Running != "" && !c.TakeOver:
		err = errors.New("an upgrade or a rollback has not ended; run `upgrade cluster` to go forward, or `rollback cluster` to go back")
	default:
		return c.keepRelease(ctx, recorded)
	}
	if err != nil {
		return err
	}
	c.Outside.NodeRelease = &c.step.next
	if c.restoresAgent() && !plan.HasNodeAPI(record.Before.Pools) {
		c.Thaw(c.Text, c.Release, c.Kubectl)
	} else {
		c.Thaw(c.Keys, c.Kubectl)
		c.thawForEdits()
	}
	return c.refuseEdits()
}

func (c *clusterRun) thawForEdits() {
	c.Thaw(c.Text, c.Snippets, c.Release, c.Tokens, c.MachineFiles, c.Templates, c.Manifests, c.Pointers, c.Network)
}

// keepRelease is for `create cluster`, which changes only the add-ons of a release.
func (c *clusterRun) keepRelease(ctx context.Context, recorded api.Release) error {
	// With --take-over, the release that counts is the cluster's, which is not known yet.
	if err := c.checkVersionField(recorded); err != nil && !c.TakeOver {
		return err
	}
	own, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	switch {
	case !c.bootstrapped:
		if difference := graph.CompareReleases(recorded, own.Manifest()); difference != nil {
			return fmt.Errorf("%w; resume with the installer that began the cluster, or run `destroy cluster` and start again", difference)
		}
		c.Thaw(c.Templates, c.Manifests)
		return nil
	case !upgrade.SameAgent(recorded, own.Manifest()):
		c.otherRelease = graph.CompareReleases(recorded, upgrade.WithAll(recorded, own.Manifest()))
		// With no edit the state stays as it is, and the installer that wrote it can still open it.
		if c.pending.Names() != nil {
			c.Thaw(c.Text, c.MachineFiles, c.Pointers, c.Network)
		}
		return c.checkOnlyScales()
	}
	c.Outside.NodeRelease = new(upgrade.WithAddons(recorded, own.Manifest(), c.Outside.Release.Options.Addons))
	c.thawForEdits()
	return nil
}

func (c *clusterRun) checkVersionField(r api.Release) error {
	if wanted := c.Outside.Config.Kubernetes.Version; wanted != "" && wanted != upgrade.Minor(r) {
		return exit.Config.Wrap(fmt.Errorf("%s is %s and the cluster has %s. Nothing was changed. Run `upgrade cluster` to move it to a later minor, or set the field to %[3]s",
			versionField, wanted, upgrade.Minor(r)))
	}
	return nil
}

// hasKubectl reports whether this installer can write the cluster's own kubectl.
func (c *clusterRun) hasKubectl(ctx context.Context) bool {
	own, err := c.Outside.Release.Open(ctx)
	return err == nil && c.otherRelease == nil && (c.Outside.NodeRelease == nil || !slices.Contains(upgrade.Differing(own.Manifest(), *c.Outside.NodeRelease), "kubectl"))
}

// checkOnlyScales refuses all but new sizes for the pools: this installer renders files for its own agent only.
func (c *clusterRun) checkOnlyScales() error {
	scaled := *c.pending.Before
	scaled.Platform, scaled.Compute, scaled.Kubernetes.Version = c.Outside.Config.Platform, nil, c.Outside.Config.Kubernetes.Version
	for _, pool := range c.Outside.Config.Compute {
		if i := slices.IndexFunc(c.pending.Before.Compute, func(old installconfig.Pool) bool { return old.Name == pool.Name }); i >= 0 {
			old := c.pending.Before.Compute[i]
			old.Replicas = pool.Replicas
			scaled.Compute = append(scaled.Compute, old)
		}
	}
	others := workdir.Pending{
		Fields: installconfig.Diff(&scaled, &c.Outside.Config), Snippets: c.pending.Snippets,
		Files: slices.DeleteFunc(slices.Clone(c.pending.Files), machines.IsFile),
	}
	if !slices.Equal(c.pending.Before.Platform.Local.Shared().RegistryPorts, c.Outside.Config.Platform.Local.Shared().RegistryPorts) {
		others.Fields = append(others.Fields, "registryPorts")
	}
	if others.Names() != nil {
		return exit.Config.Wrap(fmt.Errorf("%w, so it can only start and scale the cluster. These edits need `upgrade cluster` first: %s\n"+
			"Undo them, run that, and make them again", c.otherRelease, output.Summarize(others.Names())))
	}
	c.Log.Warnf("The cluster keeps its release: %v. `upgrade cluster` moves it to this one", c.otherRelease)
	return nil
}

// loadRelease gives the platform the keys and the release, which may first have to be assembled.
func (c *clusterRun) loadRelease(ctx context.Context) error {
	if err := c.Resolve(ctx, c.Keys, c.Release); err != nil || c.machines == nil {
		return err
	}
	own, err := c.Outside.Release.Open(ctx)
	c.machines.setRelease(c.Keys.Value(), own, c.Release.Value())
	return err
}
