package create

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/adopt"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
)

// compareReleases decides what a directory that has machines may render again.
func (c *clusterRun) compareReleases(ctx context.Context) error {
	if c.Upgrade && !c.bootstrapped {
		return errors.New("this directory has no running cluster to upgrade; run `create cluster`")
	}
	if !c.store.Sealed() {
		return nil
	}
	recorded, err := asset.Recall[api.Release](c.store, graph.ReleaseID)
	if err != nil {
		return err
	}
	own, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	difference := graph.CompareReleases(recorded, own.Manifest())
	switch {
	case difference != nil && !c.bootstrapped:
		return fmt.Errorf("%w; resume with the installer that began the cluster, or run `destroy cluster` and start again", difference)
	case !c.bootstrapped:
		c.Thaw(c.Templates, c.Manifests)
		return nil
	case c.Upgrade:
		c.Thaw(c.Keys, c.Kubectl)
		if err := c.checkUpgrade(recorded, own.Manifest()); err != nil {
			return err
		}
	case difference != nil:
		c.otherRelease = difference
		// With no edit the state stays as it is, and the installer that wrote it can still open it.
		if c.pending.Names() != nil {
			c.Thaw(c.Text, c.MachineFiles, c.Pointers, c.Network)
		}
		return c.checkOnlyScales()
	}
	c.Thaw(c.Text, c.Snippets, c.Release, c.Tokens, c.MachineFiles, c.Templates, c.Manifests, c.Pointers, c.Network)
	return nil
}

// checkOnlyScales refuses all but new sizes for the pools: this installer renders files for its own agent only.
func (c *clusterRun) checkOnlyScales() error {
	scaled := *c.pending.Before
	scaled.Platform, scaled.Compute = c.Outside.Config.Platform, nil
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
	if others.Names() != nil {
		return exit.Config.Wrap(fmt.Errorf("%w, so it can only start and scale the cluster. These edits need `upgrade cluster` first: %s\n"+
			"Undo them, run that, and make them again", c.otherRelease, output.Summarize(others.Names())))
	}
	c.Log.Warnf("The cluster keeps its release: %v. `upgrade cluster` moves it to this one", c.otherRelease)
	return nil
}

// checkUpgrade keeps an upgrade apart from edits to the nodes, so that a failure has one cause. Manifests may come along.
func (c *clusterRun) checkUpgrade(recorded, own api.Release) error {
	if recorded.Version != own.Version {
		return fmt.Errorf("the cluster has Kubernetes %s and this installer has %s; it cannot upgrade Kubernetes itself", recorded.Version, own.Version)
	}
	edits := c.pending
	edits.Files = slices.DeleteFunc(slices.Clone(edits.Files), func(name string) bool {
		now, _ := os.ReadFile(c.Dir.Join(name)) // it may have been removed
		objects, _ := graph.ParseAll([]api.File{{Path: name, Data: now}, {Path: name, Data: c.store.LastUsed(graph.ManifestsID, name)}})
		return !machines.IsFile(name) && !slices.ContainsFunc(objects, ignition.Configures)
	})
	if edits.Names() != nil {
		return exit.Config.Wrap(fmt.Errorf("these edits are not applied yet: %s\n"+
			"Apply them with `create cluster`, or undo them until after the upgrade", output.Summarize(edits.Names())))
	}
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

// prepareUpgrade does what must come before the rollout of new agents: the route to the masters, and a node API on every node.
func (c *clusterRun) prepareUpgrade(ctx context.Context) error {
	if !c.Upgrade || c.plan.Empty() {
		return nil
	}
	if c.machines != nil {
		if err := c.machines.upgradeGateway(ctx); err != nil {
			return err
		}
	}
	if c.plan.Adopt == nil {
		return nil
	}
	if err := c.adoptNodes(ctx); err != nil {
		return resumable(err, "upgrade cluster")
	}
	var err error
	c.survey.Booting = bootTime
	if c.plan, err = c.survey.Plan(ctx); err != nil {
		return resumable(err, "upgrade cluster")
	}
	if c.plan.Adopt != nil {
		return resumable(fmt.Errorf("%s has the node API now, but it does not answer. This host must reach TCP port %d of a master, "+
			"or of the API's balancer, and the masters that port of every node", c.plan.Adopt[0].Name, api.JournalPort), "upgrade cluster")
	}
	c.logPlan()
	return nil
}

func (c *clusterRun) adoptNodes(ctx context.Context) error {
	own, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	pause, _ := own.Manifest().Component("pause")
	adopter := adopt.Adopter{Cluster: c.cluster, Keys: c.Keys.Value(), Release: own, PauseImage: pause.Image}
	for _, node := range c.plan.Adopt {
		pool, _ := c.plan.Desired.Pool(node.Pool)
		ctx, cancel := c.Limit(ctx, stepTimeout)
		err := adopter.Node(ctx, node, pool.Rendered)
		if ctx.Err() == nil {
			err = errors.Join(err, adopter.RemovePods(ctx))
		}
		if cancel(); err != nil {
			return err
		}
	}
	return nil
}
