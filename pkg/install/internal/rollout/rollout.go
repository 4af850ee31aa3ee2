// Package rollout carries a plan out. Each step does only what is still missing, and the first failure ends it.
package rollout

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// stepTimeout limits each wait where the user gave no timeout. A whole rollout has no limit, as it grows with the cluster.
const stepTimeout = 30 * time.Minute

// Rollout is one change to a running cluster.
type Rollout struct {
	*command.Env
	Plan    plan.Plan
	Cluster *live.Cluster
	Agents  plan.NodeAPI
	// Machines is nil where the user makes them.
	Machines  Machines
	Balancers Balancers
	// Open streams a component of the release.
	Open func(component string) (io.ReadCloser, error)
	// WriteMasterConfig writes the Ignition file for a master with an invitation's token, and returns its path.
	WriteMasterConfig func(token string) (string, error)
	// Record edits the directory's record of the change.
	Record func(func(*workdir.LastChange)) error
	// Serial numbers the change.
	Serial   int64
	Downtime *Downtime

	// deleted has the names of the machines that this run has deleted.
	deleted map[string]bool
}

// Machines makes and deletes the cluster's machines.
type Machines interface {
	// Survey lists those that exist, with those that should.
	Survey(ctx context.Context) (plan.Fleet, error)
	// Provision makes those that are missing.
	Provision(ctx context.Context) error
	Delete(ctx context.Context, worker platform.Machine) error
	// AddMaster makes one master, and the workers that are missing.
	AddMaster(ctx context.Context, name string) error
	DeleteMaster(ctx context.Context, master platform.Machine) error
}

// Run carries the plan out.
func (r Rollout) Run(ctx context.Context) error {
	r.deleted = map[string]bool{}
	defer r.Downtime.measure(ctx, r.Cluster)()
	if err := r.tidyNodes(ctx); err != nil {
		return err
	}
	if err := r.replaceDeadMastersFirst(ctx); err != nil {
		return err
	}
	first, second := r.updateMasters, r.updateWorkers
	if r.Plan.Desired.Rollback {
		first, second = second, first
	}
	for _, step := range []func(context.Context) error{
		r.checkDisks,
		r.stage,
		r.grantRights,
		first,
		second,
		r.publishPools,
		r.changeMasters,
		r.addMachines,
		r.applyManifests,
		r.awaitAdded,
		r.removeWorkers,
		r.replaceWorkers,
		r.recheck,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// replaceDeadMastersFirst changes the masters ahead of their turn if some are dead and others are to be updated, which needs one to spare.
// The new ones then catch up by themselves.
func (r *Rollout) replaceDeadMastersFirst(ctx context.Context) (err error) {
	steps := r.Plan.MasterSteps
	updated, _ := splitUpdates(r.Plan.Updates)
	if updated == nil || !slices.ContainsFunc(steps, func(s plan.MasterStep) bool { return s.Dead }) {
		return nil
	}
	// The dead come first, and then the additions that need no master to go.
	first := slices.IndexFunc(steps, func(s plan.MasterStep) bool { return !s.Dead && !s.Add })
	if first < 0 {
		first = len(steps)
	}
	r.Plan.MasterSteps = steps[:first]
	if err := r.changeMasters(ctx); err != nil {
		return err
	}
	r.Plan.MasterSteps = steps[first:]
	masters, err := r.awaitMasters(ctx, "counting the masters", func([]plan.Master) error { return nil })
	r.Plan.Voters, r.Plan.Nodes = len(masters), slices.DeleteFunc(slices.Clone(r.Plan.Nodes), func(n live.Node) bool { return n.Pool == api.MasterPool })
	for _, m := range masters {
		r.Plan.Nodes = append(r.Plan.Nodes, m.Node)
	}
	return err
}

// limited runs one wait of the rollout.
func (r Rollout) limited(ctx context.Context, wait func(context.Context) error) error {
	ctx, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	return wait(ctx)
}

// grantRights lets new agents do their work before the first of them starts.
func (r Rollout) grantRights(ctx context.Context) error {
	if !r.Plan.Desired.Upgrade || r.Plan.Desired.Rollback || r.Plan.Updates == nil {
		return nil
	}
	rights := slices.DeleteFunc(slices.Clone(r.Plan.Desired.Manifests), func(m api.Manifest) bool { return m.Source != graph.AgentRightsFile })
	return r.limited(ctx, func(ctx context.Context) error { return r.Cluster.Manifests.Put(ctx, rights) })
}

// publishPools comes after the updates, so that a worker which boots or returns gets only a revision that has worked.
func (r Rollout) publishPools(ctx context.Context) error {
	ctx, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	var pools []api.Pool
	for _, pool := range r.Plan.Desired.Pools {
		if pool.Revision != "" {
			pool.Serial = r.Serial
		}
		pools = append(pools, pool.Pool)
	}
	var err error
	if access := r.Plan.Desired.Access; access != nil {
		err = r.Cluster.PutAccess(ctx, access)
	} else if r.Plan.Desired.Upgrade {
		err = r.Cluster.DeleteAccess(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.Cluster.PublishPools(ctx, pools); err != nil || r.Plan.Desired.KeepsRelease {
		return err
	}
	return r.Cluster.AwaitNodes(ctx, "waiting for the masters to set the pools' labels and taints", r.checkLabels)
}

func (r Rollout) checkLabels(_ context.Context, nodes []live.Node) error {
	for _, node := range nodes {
		pool, _ := r.Plan.Desired.Pool(node.Pool)
		for key, value := range pool.Labels {
			if got, ok := node.Labels[key]; !ok || got != value {
				return fmt.Errorf("%s lacks the label %s", node.Name, key)
			}
		}
		old, _ := r.Plan.PublishedPool(node.Pool)
		for _, taint := range pool.Taints {
			if !slices.Contains(old.Taints, taint) && !slices.Contains(node.Taints, taint) {
				return fmt.Errorf("%s lacks the taint %s", node.Name, taint.Key)
			}
		}
	}
	return nil
}

func (r Rollout) applyManifests(ctx context.Context) error {
	return r.limited(ctx, func(ctx context.Context) error {
		if r.Plan.Desired.KeepsRelease {
			return r.Cluster.Manifests.Put(ctx, r.Plan.Desired.Manifests)
		}
		return r.Cluster.Manifests.Apply(ctx, r.Plan.Manifests)
	})
}

// recheck keeps the wait that follows from believing a report from before the change.
func (r Rollout) recheck(ctx context.Context) error { return r.limited(ctx, r.Cluster.Recheck) }
