package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
)

const (
	parallelStaging = 8
	// spareDisk is the room that a node must have beyond three times its download: stored, unpacked, and a margin for images.
	spareDisk = 100 << 20
	// spareTimeout is how long the other masters get to become healthy before one is updated.
	spareTimeout = 2 * time.Minute
)

func (r Rollout) checkDisks(context.Context) (err error) {
	for _, u := range r.Plan.Updates {
		err = errors.Join(err, checkDisk(u))
	}
	return err
}

func checkDisk(u plan.Update) error {
	if needed := 3*u.Change.Download + spareDisk; u.State.DiskFree < needed {
		return fmt.Errorf("%s has %d MiB of disk free and needs %d MiB; free some there", u.Name, u.State.DiskFree>>20, needed>>20)
	}
	return nil
}

// stage puts all that a node needs on it before any node is touched. The masters come first, as workers fetch from them.
func (r Rollout) stage(ctx context.Context) error {
	if r.Plan.Desired.FirstAgent {
		return nil
	}
	masters, workers := splitUpdates(r.Plan.Updates)
	if err := r.stageOn(ctx, r.Plan.Desired, masters, workers); err != nil || r.Plan.Desired.Ahead == nil {
		return err
	}
	ahead := plan.Desired{Pools: r.Plan.Desired.Ahead}
	var all []plan.Update
	for _, node := range r.Plan.Nodes {
		if _, known := ahead.Pool(node.Pool); known && node.Ready && !r.Plan.Loses(node) {
			all = append(all, plan.Update{Node: node})
		}
	}
	err := each(ctx, parallelStaging, all, func(ctx context.Context, u plan.Update) (err error) {
		ctx, cancel := r.Limit(ctx, stepTimeout)
		defer cancel()
		pool, _ := ahead.Pool(u.Pool)
		if u.State, err = r.Agents.State(ctx, u.Peer()); err != nil {
			return err
		}
		if u.Change, err = r.Agents.Plan(ctx, u.Peer(), pool.Rendered); err != nil {
			return err
		}
		return checkDisk(u)
	})
	if err != nil {
		return err
	}
	masters, workers = splitUpdates(all)
	return r.stageOn(ctx, ahead, masters, workers)
}

func (r Rollout) stageOn(ctx context.Context, desired plan.Desired, groups ...[]plan.Update) error {
	for _, updates := range groups {
		err := each(ctx, parallelStaging, updates, func(ctx context.Context, u plan.Update) error {
			pool, _ := desired.Pool(u.Pool)
			return r.limited(ctx, func(ctx context.Context) error { return r.Agents.Stage(ctx, u.Peer(), pool.Rendered, r.Open) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func splitUpdates(updates []plan.Update) (masters, workers []plan.Update) {
	for _, u := range updates {
		if u.Pool == api.MasterPool {
			masters = append(masters, u)
		} else {
			workers = append(workers, u)
		}
	}
	return masters, workers
}

// updateMasters takes them one at a time. Those with a fault go first: they cost nothing, and the change may be their repair.
func (r Rollout) updateMasters(ctx context.Context) error {
	masters, _ := splitUpdates(r.Plan.Updates)
	slices.SortStableFunc(masters, func(a, b plan.Update) int { return len(b.State.Faults) - len(a.State.Faults) })
	for _, u := range masters {
		if err := r.awaitOtherMasters(ctx, u); err != nil {
			return err
		}
		if err := r.updateMaster(ctx, u); err != nil {
			return err
		}
	}
	return nil
}

// updateMaster ends with leaders at work. Without them, a pod that the next drain evicts would stay in its Service, and get no successor.
func (r Rollout) updateMaster(ctx context.Context, u plan.Update) error {
	ctx, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	ending := map[string]string{}
	for _, component := range []string{"kube-controller-manager", "kube-scheduler"} {
		if !u.Restarts(component) {
			continue
		}
		leader, err := r.Cluster.Leader(ctx, component)
		if err != nil {
			return err
		}
		if host, _, _ := strings.Cut(leader, "_"); host == u.Name {
			ending[component] = leader
		}
	}
	if err := r.update(ctx, u); err != nil {
		return err
	}
	return each(ctx, len(ending)+1, slices.Collect(maps.Keys(ending)), func(ctx context.Context, component string) error {
		return r.Cluster.ReplaceLeader(ctx, component, ending[component])
	})
}

// awaitOtherMasters returns when the cluster can do without what the update restarts.
func (r Rollout) awaitOtherMasters(ctx context.Context, u plan.Update) error {
	if !u.Restarts("etcd") && !u.Restarts("kube-apiserver") {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, spareTimeout, fmt.Errorf("timed out after %s", spareTimeout))
	defer cancel()
	return r.Cluster.Retry(ctx, "waiting until the cluster can do without "+u.Name, func(ctx context.Context) error {
		own, err := r.Agents.State(ctx, u.Peer())
		if err != nil {
			return err
		}
		// What is down already costs nothing more.
		var members, servers int
		if u.Restarts("etcd") && own.EtcdHealthy {
			members = min(r.Plan.Masters()/2+1, r.Plan.Masters()-1)
		}
		if u.Restarts("kube-apiserver") && servesAPI(own) {
			servers = min(1, r.Plan.Masters()-1)
		}
		var faults []string
		for _, other := range r.Plan.Nodes {
			if other.Pool != api.MasterPool || other.Name == u.Name {
				continue
			}
			state, err := r.Agents.State(ctx, other.Peer())
			switch {
			case err != nil:
				faults = append(faults, other.Name+" does not answer")
			case state.Applying != "":
				faults = append(faults, other.Name+" is applying a revision")
				continue
			case len(state.Faults) > 0:
				faults = append(faults, other.Name+": "+strings.Join(state.Faults, ", "))
			}
			if err == nil && servesAPI(state) {
				servers--
			}
			if state.EtcdHealthy {
				members--
			}
		}
		if members > 0 || servers > 0 {
			return fmt.Errorf("too few other masters are healthy: %s", strings.Join(faults, "; "))
		}
		return nil
	})
}

func servesAPI(master revision.State) bool {
	return !slices.ContainsFunc(master.Faults, func(fault string) bool { return strings.HasPrefix(fault, "kube-apiserver") })
}

// updateWorkers takes one worker of each pool alone, as a canary, and then the others at the pool's maxUnavailable.
func (r Rollout) updateWorkers(ctx context.Context) error {
	_, all := splitUpdates(r.Plan.Updates)
	for _, pool := range r.Plan.Desired.Pools {
		workers := slices.DeleteFunc(slices.Clone(all), func(u plan.Update) bool { return u.Pool != pool.Name })
		if len(workers) == 0 {
			continue
		}
		if err := r.update(ctx, workers[0]); err != nil {
			return err
		}
		if err := each(ctx, max(pool.MaxUnavailable, 1), workers[1:], r.update); err != nil {
			return err
		}
	}
	return nil
}

// each starts nothing new after a failure, and lets what has begun end.
func each[T any](ctx context.Context, limit int, all []T, do func(context.Context, T) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range all {
		group.Go(func() error {
			if failed.Err() != nil {
				return context.Cause(failed)
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}

// update returns when the node has its revision, and it and the pods that were on it are Ready again.
func (r Rollout) update(ctx context.Context, u plan.Update) error {
	ctx, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	doing, change := "Updating", r.apply
	if r.Plan.Reboots {
		doing, change = "Rebooting", r.reboot
	}
	r.Log.Infof("%s %s...", doing, u.Name)
	drains := u.Change.Drain != ""
	var workloads live.Workloads
	var err error
	if drains || u.Restarts("kubelet") {
		if workloads, err = r.Cluster.WorkloadsOn(ctx, u.Name); err != nil {
			return err
		}
	}
	// A Node that the user cordoned stays so.
	cordons := drains && (!u.Cordoned || u.Leaving)
	if cordons {
		if err := r.Cluster.Cordon(ctx, u.Name); err != nil {
			return err
		}
	}
	if drains {
		if err := r.deregister(ctx, u.Node); err != nil {
			return err
		}
		if err := r.Cluster.Drain(ctx, u.Node); err != nil {
			return err
		}
	}
	err = change(ctx, u)
	// Also after a failure, from which the node has gone back.
	if drains && ctx.Err() == nil {
		err = errors.Join(err, r.register(ctx, u.Node))
	}
	if cordons && ctx.Err() == nil {
		err = errors.Join(err, r.Cluster.Uncordon(ctx, u.Name))
	}
	if err != nil {
		return err
	}
	if err := r.awaitNode(ctx, u); err != nil {
		return err
	}
	return r.Cluster.AwaitWorkloads(ctx, workloads)
}

func (r Rollout) apply(ctx context.Context, u plan.Update) error {
	if !r.Plan.Desired.FirstAgent {
		pool, _ := r.Plan.Desired.Pool(u.Pool)
		return r.Agents.Apply(ctx, u.Peer(), pool.Revision, r.Serial)
	}
	if err := r.Agents.Apply(ctx, u.Peer(), u.State.Adopted, r.Serial); err != nil {
		return err
	}
	return r.Cluster.ForgetRevision(ctx, u.Name)
}

func (r Rollout) awaitNode(ctx context.Context, u plan.Update) error {
	pool, _ := r.Plan.Desired.Pool(u.Pool)
	return r.Cluster.AwaitNodes(ctx, "waiting for "+u.Name, func(_ context.Context, nodes []live.Node) error {
		switch i := slices.IndexFunc(nodes, func(n live.Node) bool { return n.Name == u.Name }); {
		case i < 0:
			return errors.New("its Node is gone")
		case nodes[i].Revision != pool.Revision && !r.Plan.Reboots:
			return errors.New("its agent has not reported the new revision")
		case u.Ready && !nodes[i].Ready:
			return errors.New("it is not Ready")
		}
		return nil
	})
}
