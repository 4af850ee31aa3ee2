package create

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

func (c *clusterRun) provision(ctx context.Context) error {
	c.Lap("files")
	if err := c.store.Advance(asset.Sealed); err != nil || c.machines == nil {
		return err
	}
	c.noteSupport()
	c.Log.Infof("Creating infrastructure resources for %s...", c.machines.cluster.Metadata.InfraID)
	if err := c.machines.Provision(ctx); err != nil {
		return err
	}
	c.Lap("machines")
	c.cleanUps = append(c.cleanUps, c.machines.keepRunning(ctx))
	return nil
}

func (c *clusterRun) awaitBootstrap(ctx context.Context) error {
	if err := c.connect(); err != nil {
		return err
	}
	if c.lastChange().Unfinished {
		defer c.skipBootstrapManifests(ctx)()
	}
	defer c.Lap("bootstrap")
	return c.Waiter.Bootstrap(ctx)
}

// skipBootstrapManifests tells the bootstrap machine, as soon as there is an API, that its manifests are out of date.
func (c *clusterRun) skipBootstrapManifests(ctx context.Context) (stop func()) {
	c.Log.Info("The bootstrap machine has the manifests as they were. Your edits are applied after it has finished")
	// Where it can be, this is said before the wait begins, which would end at the old rejection.
	if c.cluster.Answers(ctx) && c.cluster.SkipBootstrapManifests(ctx) == nil {
		return func() {}
	}
	return repeat(ctx, 200*time.Millisecond, func(ctx context.Context) bool { return c.cluster.SkipBootstrapManifests(ctx) != nil })
}

// repeat calls again, after each pause, until that returns false or stop is called.
func repeat(ctx context.Context, pause time.Duration, again func(context.Context) bool) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			if !again(ctx) {
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// recordInstall tells the cluster which directory made it, so that the copies from before are known to be behind.
func (c *clusterRun) recordInstall(ctx context.Context) error {
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if err := c.checkRecord(ctx); err != nil {
		return err
	}
	if err := c.lease().Mark(ctx, c.record); err != nil {
		return exit.Cluster.Wrap(err)
	}
	if c.machines != nil {
		c.machines.markBootstrapGone()
	}
	return c.store.Advance(asset.Bootstrapped)
}

func (c *clusterRun) printInstallPlan(ctx context.Context) error {
	planner, ok := c.Outside.Platform.(platform.Planner)
	if !ok {
		return fmt.Errorf("platform %s has no dry run of an install; `create manifests` writes the machines that it would make", c.Outside.Platform.Name())
	}
	if err := c.loadRelease(ctx); err != nil {
		return err
	}
	if err := c.writeFiles(ctx); err != nil {
		return err
	}
	defer workdir.Tidy(c.Env)
	changes, err := planner.Plan(ctx, c.machines.cluster)
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	document := plan.Document{}
	for _, change := range changes {
		action, target, _ := strings.Cut(change, " ")
		document.Steps = append(document.Steps, plan.Step{Action: action, Targets: []string{target}})
	}
	if err := document.Write(c.Output, c.Format); err != nil {
		return err
	}
	c.Log.Infof("Dry run: nothing was created, of %d planned", len(changes))
	return nil
}

// awaitMasterNodes keeps a plan that follows bootstrap at once from missing a master, which cannot catch up by itself.
func (c *clusterRun) awaitMasterNodes(ctx context.Context) error {
	return c.cluster.AwaitNodes(ctx, "waiting for the masters' Nodes", func(_ context.Context, nodes []live.Node) error {
		masters := slices.DeleteFunc(nodes, func(n live.Node) bool { return n.Pool != api.MasterPool })
		if wanted := c.Fleet.Value().Pools[0].Replicas; len(masters) < wanted {
			return fmt.Errorf("%d of %d have registered", len(masters), wanted)
		}
		return nil
	})
}
