package reboot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

const parallelNodes = 32

func (r *run) plan(ctx context.Context) (p plan.Plan, err error) {
	p.Reboots = true
	if p.Published, err = r.cluster.Pools(ctx); err != nil {
		return p, exit.Cluster.Wrap(err)
	}
	if !plan.HasNodeAPI(p.Published) {
		return p, errors.New("the cluster's agents have no node API; run `upgrade cluster` first")
	}
	config, err := workdir.RecordedConfig(r.store)
	if err != nil {
		return p, err
	}
	for _, pool := range graph.Pools(config) {
		published, _ := p.PublishedPool(pool.Name)
		published.Name = pool.Name
		p.Desired.Pools = append(p.Desired.Pools, plan.Pool{Pool: published, MaxUnavailable: pool.MaxUnavailable})
	}
	if p.Nodes, err = r.cluster.Nodes(ctx); err != nil {
		return p, exit.Cluster.Wrap(err)
	}
	if err := r.checkChoice(p); err != nil {
		return p, err
	}
	states := r.ask(ctx, p.Nodes)
	for _, pool := range p.Desired.Pools {
		for _, node := range p.Nodes {
			if node.Pool == pool.Name && r.chooses(node) {
				if err := r.place(&p, node, states[node.Name]); err != nil {
					return p, exit.Cluster.Wrap(err)
				}
			}
		}
	}
	return p, exit.Cluster.Wrap(checkQuorum(p, states))
}

func (r *run) chooses(node live.Node) bool {
	return (len(r.Names) == 0 || slices.Contains(r.Names, node.Name)) && (r.Pool == "" || node.Pool == r.Pool)
}

func (r *run) checkChoice(p plan.Plan) error {
	if _, known := p.Desired.Pool(r.Pool); r.Pool != "" && !known {
		return fmt.Errorf("the cluster has no pool %q", r.Pool)
	}
	for _, name := range r.Names {
		i := slices.IndexFunc(p.Nodes, func(n live.Node) bool { return n.Name == name })
		if i < 0 {
			return fmt.Errorf("the cluster has no node %q; `status` lists them", name)
		} else if !r.chooses(p.Nodes[i]) {
			return fmt.Errorf("%s is not in pool %s", name, r.Pool)
		}
	}
	return nil
}

// ask returns the states of the masters and of the chosen nodes. That of one which does not answer is zero.
func (r *run) ask(ctx context.Context, nodes []live.Node) map[string]revision.State {
	states := map[string]revision.State{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	for _, node := range nodes {
		if node.Pool != api.MasterPool && !r.chooses(node) {
			continue
		}
		group.Go(func() error {
			state, err := r.agents.State(ctx, node.Peer())
			// The run that was cut short may have left this node in the middle of its reboot.
			for start := time.Now(); node.Cordoned && r.boots[node.Name] != "" && (err != nil || len(state.Faults) > 0) && time.Since(start) < returnTime && ctx.Err() == nil; {
				time.Sleep(500 * time.Millisecond)
				state, err = r.agents.State(ctx, node.Peer())
			}
			mu.Lock()
			defer mu.Unlock()
			states[node.Name] = state
			return nil
		})
	}
	_ = group.Wait() // nothing fails
	return states
}

func (r *run) place(p *plan.Plan, node live.Node, state revision.State) error {
	done := r.boots[node.Name] != "" && r.boots[node.Name] != state.Boot
	switch {
	case state.Boot == "" && (len(r.Names) > 0 || node.Pool == api.MasterPool):
		return fmt.Errorf("%s does not answer on its node API. Nothing was rebooted", node.Name)
	case state.Boot == "":
		p.Away = append(p.Away, node.Name)
	case state.RebootNeeded || !done && !r.IfNeeded:
		u := plan.Update{Node: node, State: state, Change: revision.Change{Drain: "it reboots"}}
		if node.Pool == api.MasterPool {
			u.Change.Restarts = []string{"etcd.service", "kube-apiserver.service", "kube-controller-manager.service", "kube-scheduler.service"}
		}
		p.Updates = append(p.Updates, u)
	case node.Leaving:
		p.Uncordon = append(p.Uncordon, node.Name)
	}
	return nil
}

// checkQuorum refuses at once what the rollout would wait for in vain. With one or two masters, no reboot keeps the quorum.
func checkQuorum(p plan.Plan, states map[string]revision.State) error {
	var healthy int
	for _, state := range states {
		if state.EtcdHealthy {
			healthy++
		}
	}
	// A member that is down costs nothing, and goes first.
	rebootsUnhealthy := slices.ContainsFunc(p.Updates, func(u plan.Update) bool { return u.Pool == api.MasterPool && !u.State.EtcdHealthy })
	rebootsHealthy := slices.ContainsFunc(p.Updates, func(u plan.Update) bool { return u.State.EtcdHealthy })
	if rebootsHealthy && !rebootsUnhealthy && healthy-1 < min(p.Masters()/2+1, p.Masters()-1) {
		return fmt.Errorf("only %d of %d etcd members are healthy, so the reboot of another master would cost the quorum. Nothing was rebooted", healthy, p.Masters())
	}
	return nil
}
