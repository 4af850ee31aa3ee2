package rollout

import (
	"context"
	"errors"
	"slices"

	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

const parallelDrains = 8

// tidyNodes finishes, or undoes, what a run that was cut short began.
func (r Rollout) tidyNodes(ctx context.Context) error {
	ctx, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	for _, name := range r.Plan.Orphans {
		if err := r.Cluster.DeleteNode(ctx, name); err != nil {
			return err
		}
	}
	if err := r.RestoreTargets(ctx); err != nil {
		return err
	}
	for _, name := range r.Plan.Uncordon {
		if err := r.Cluster.Uncordon(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// addMachines comes before the manifests, which may wait for a webhook that needs the room.
func (r Rollout) addMachines(ctx context.Context) error {
	if r.Machines == nil {
		return nil
	}
	return r.Machines.Provision(ctx)
}

// awaitAdded comes before any machine is drained, so that the pods have somewhere to go.
func (r Rollout) awaitAdded(ctx context.Context) error {
	if r.Plan.Add == nil && !r.Plan.Resume {
		return nil
	}
	return r.awaitMachines(ctx)
}

// awaitMachines returns when no machine is missing, and each that is new has a Ready Node.
func (r Rollout) awaitMachines(ctx context.Context) error {
	if r.Machines == nil {
		return nil
	}
	ctx, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	return r.Cluster.AwaitNodes(ctx, "waiting for the new machines", func(ctx context.Context, nodes []live.Node) error {
		fleet, err := r.Machines.Survey(ctx)
		if err != nil {
			return err
		}
		var late []string
		for _, machine := range fleet.Missing() {
			late = append(late, machine.Name+" does not exist yet")
		}
		for _, machine := range fleet.Found {
			if !r.needNotBeReady(machine) && !slices.ContainsFunc(nodes, func(n live.Node) bool { return n.Ready && plan.Runs(machine, n) }) {
				late = append(late, machine.Name+" is not Ready")
			}
		}
		if late != nil {
			return errors.New(output.Summarize(late))
		}
		return nil
	})
}

// needNotBeReady is true of a machine that is still to be deleted, or whose Node was not Ready before the change.
func (r Rollout) needNotBeReady(machine platform.Machine) bool {
	stillToDelete := func(w plan.Worker) bool { return w.Name == machine.Name && !r.deleted[w.Name] }
	return slices.ContainsFunc(slices.Concat(r.Plan.Remove, r.Plan.Replace), stillToDelete) ||
		slices.ContainsFunc(r.Plan.Nodes, func(n live.Node) bool { return plan.Runs(machine, n) && !n.Ready && !n.Leaving && !r.Plan.Loses(n) })
}

func (r Rollout) removeWorkers(ctx context.Context) error {
	if r.Plan.Remove == nil {
		return nil
	}
	return r.remove(ctx, r.Plan.Remove)
}

// remove cordons the workers all at once, so that no pod has to move twice. Its Provision makes again those that are still wanted.
func (r Rollout) remove(ctx context.Context, workers []plan.Worker) error {
	for _, w := range workers {
		if err := r.withNode(ctx, w, r.Cluster.Cordon); err != nil {
			return err
		}
	}
	if err := each(ctx, parallelDrains, workers, r.drain); err != nil {
		return err
	}
	for _, w := range workers {
		if err := r.delete(ctx, w); err != nil {
			return err
		}
	}
	return r.addMachines(ctx)
}

// replaceWorkers takes one worker of each pool alone, as a canary, and then batches of the pool's maxUnavailable.
func (r Rollout) replaceWorkers(ctx context.Context) error {
	for _, pool := range r.Plan.Desired.Pools {
		workers := slices.DeleteFunc(slices.Clone(r.Plan.Replace), func(w plan.Worker) bool { return w.Pool != pool.Name })
		for size := 1; len(workers) > 0; size = max(pool.MaxUnavailable, 1) {
			size = min(size, len(workers))
			if err := r.replace(ctx, workers[:size]); err != nil {
				return err
			}
			workers = workers[size:]
		}
	}
	return nil
}

func (r Rollout) replace(ctx context.Context, batch []plan.Worker) error {
	var moved []live.Workloads
	for _, w := range batch {
		err := r.withNode(ctx, w, func(ctx context.Context, _ string) error {
			workloads, err := r.Cluster.WorkloadsLeaving(ctx, w.Node)
			moved = append(moved, workloads)
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := r.remove(ctx, batch); err != nil {
		return err
	}
	if err := r.awaitMachines(ctx); err != nil {
		return err
	}
	return each(ctx, 1, moved, func(ctx context.Context, workloads live.Workloads) error {
		return r.limited(ctx, func(ctx context.Context) error { return r.Cluster.AwaitWorkloads(ctx, workloads) })
	})
}

// withNode does nothing for a machine that never joined.
func (r Rollout) withNode(ctx context.Context, w plan.Worker, do func(ctx context.Context, node string) error) error {
	if w.Node.Name == "" {
		return nil
	}
	return r.limited(ctx, func(ctx context.Context) error { return do(ctx, w.Node.Name) })
}

func (r Rollout) drain(ctx context.Context, w plan.Worker) error {
	return r.withNode(ctx, w, func(ctx context.Context, _ string) error {
		if err := r.deregister(ctx, w.Node); err != nil {
			return err
		}
		return r.Cluster.Drain(ctx, w.Node)
	})
}

// delete removes the machine before its Node, which a running kubelet would register again.
func (r Rollout) delete(ctx context.Context, w plan.Worker) error {
	if r.Machines == nil {
		r.Log.Warnf("Power %s off, and boot its successor from %s.ign", w.Name, w.Pool)
	} else if err := r.limited(ctx, func(ctx context.Context) error { return r.Machines.Delete(ctx, w.Machine) }); err != nil {
		return err
	}
	r.deleted[w.Name] = true
	if err := r.withNode(ctx, w, r.Cluster.DeleteNode); err != nil {
		return err
	}
	return r.Record(func(last *workdir.LastChange) { last.Deleted(w.Name) })
}
