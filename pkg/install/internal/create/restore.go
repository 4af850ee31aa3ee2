package create

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/agents"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// Machines is what a restore needs of the platform.
type Machines struct{ run *clusterRun }

// Start reports whether any machine was off.
func (m Machines) Start(ctx context.Context) (bool, error) {
	if m.run.machines == nil {
		return false, nil
	}
	started, err := m.run.machines.Start(ctx)
	return started, exit.Infrastructure.Wrap(err)
}

// Survey returns nil where the user makes the machines.
func (m Machines) Survey(ctx context.Context) (*plan.Fleet, error) {
	if m.run.machines == nil {
		return nil, nil
	}
	fleet, err := m.run.machines.Survey(ctx)
	return &fleet, exit.Infrastructure.Wrap(err)
}

// Masters is how many the config asks for.
func (m Machines) Masters() int { return m.run.Outside.Config.ControlPlane.Replicas }

// Offer tells a client of the masters that the last Survey found, if it needs to know them.
func (m Machines) Offer(cluster *live.Cluster) {
	if m.run.machines != nil {
		m.run.machines.offerMasters(cluster)
	}
}

// ForRestore calls restore if `create cluster` could follow it.
func (r Runner) ForRestore(ctx context.Context, restore func(*asset.Store, Machines) error) error {
	return r.open(ctx, Cluster, func(creation *creation) error {
		c := &clusterRun{creation: creation, bootstrapped: creation.store.Reached(asset.Bootstrapped)}
		if _, provisions := c.Provisioner(); !c.bootstrapped && provisions {
			return errors.New("this directory has no cluster that has been installed")
		}
		if err := c.checkRestorable(ctx); err != nil {
			return err
		}
		if c.store.Sealed() {
			if err := c.describeCluster(ctx); err != nil {
				return err
			}
		}
		return restore(c.store, Machines{c})
	})
}

func (c *clusterRun) checkRestorable(ctx context.Context) error {
	// The restore ends by applying the directory, and its plan could not show what these would delete.
	if edits := c.pending.Names(); edits != nil {
		return exit.Config.Wrap(fmt.Errorf("these edits are not applied yet: %s\nUndo them until after the restore", output.Summarize(edits)))
	}
	if err := c.chooseRelease(ctx); err != nil {
		return err
	}
	recorded, err := asset.Recall[api.Release](c.store, graph.ReleaseID)
	if err != nil {
		return err
	}
	own, err := c.Outside.Release.Open(ctx)
	// The restored pools may be out of date, and only the cluster's own installer can render the current ones.
	if err == nil && !upgrade.SameAgent(recorded, own.Manifest()) {
		return errors.New("the cluster has another installer's agent; restore with the installer that made the cluster or upgraded it last")
	}
	return err
}

// checkNoRestore keeps a change from waiting for masters that a restore has stopped.
func (c *clusterRun) checkNoRestore(context.Context) error {
	record, err := workdir.ReadRestore(c.store)
	if err == nil && record.Number != 0 && !record.Loaded {
		return fmt.Errorf("a restore has not ended; run `restore cluster` again, with --from %s", record.From)
	}
	return err
}

// endRestore deletes the data that a restore has replaced, once the cluster is healthy.
func (c *clusterRun) endRestore(ctx context.Context) error {
	record, err := workdir.ReadRestore(c.store)
	if err != nil || !record.Loaded {
		return err
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	cluster, err := agents.Reach(ctx, c.Env, c.store)
	if err != nil {
		return err
	}
	peers, err := cluster.Nodes.Peers(ctx)
	for _, node := range record.Nodes {
		// One that has been replaced since has taken its data along.
		if node.Master && slices.Contains(peers, node) {
			err = errors.Join(err, cluster.Nodes.Restore(ctx, node, record.Number, revision.End))
		}
	}
	if err != nil {
		c.Log.Warnf("The data that the restore replaced stays in /var/lib/etcd until the next `create cluster`: %v", err)
		return nil
	}
	return workdir.SaveRestore(c.store, workdir.Restore{})
}
