package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Balancers takes nodes out of a cloud's balancers before they are drained. The zero value does nothing.
type Balancers struct {
	manager platform.TargetManager
	config  *installconfig.Config
}

// BalancersOf returns those of a platform.
func BalancersOf(p platform.Platform, config *installconfig.Config) Balancers {
	manager, _ := p.(platform.TargetManager)
	return Balancers{manager, config}
}

// deregister only warns if the cloud refuses: the balancers' health checks still notice a node that has gone.
func (r Rollout) deregister(ctx context.Context, node live.Node) error {
	b := r.Balancers
	if b.manager == nil || node.ProviderID == "" || !node.Ready {
		return nil
	}
	recorded, err := r.Cluster.Deregistered(ctx)
	if err != nil {
		return err
	}
	targets, err := b.manager.Targets(ctx, b.config, node.ProviderID)
	if len(targets) > 0 {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded[node.Name], targets))))
		if err := r.Cluster.RecordDeregistered(ctx, node.Name, all); err != nil {
			return err
		}
		r.Log.Infof("Taking %s out of its load balancers...", node.Name)
		if refused := b.manager.Deregister(ctx, b.config, node.ProviderID, targets); refused != nil {
			// A balancer that would not let the node go would refuse to take it back, too.
			kept, _ := b.manager.Targets(ctx, b.config, node.ProviderID)
			all = slices.DeleteFunc(all, func(target string) bool { return slices.Contains(kept, target) })
			err = errors.Join(err, refused, r.Cluster.RecordDeregistered(ctx, node.Name, all))
		}
	}
	if err != nil && ctx.Err() == nil {
		r.Log.Warnf("%s may still be in some load balancers, so some requests may fail: %v", node.Name, err)
	}
	return context.Cause(ctx)
}

// RestoreTargets puts back the nodes that a run which was cut short left out of their balancers.
func (r Rollout) RestoreTargets(ctx context.Context) error {
	if r.Balancers.manager == nil {
		return nil
	}
	// The plan's list may be from before a node came back from its reboot.
	nodes, err := r.Cluster.Nodes(ctx)
	if err != nil {
		return err
	}
	recorded, err := r.Cluster.Deregistered(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if recorded[node.Name] == nil || r.Plan.Loses(node) {
			continue
		}
		if err := r.register(ctx, node); err != nil && node.Ready {
			return err
		} else if err != nil {
			r.Log.Warnf("%v; run `create cluster` when it is Ready", err)
		}
	}
	return nil
}

// register gives a node back the places that deregister took, in this run or an earlier one.
func (r Rollout) register(ctx context.Context, node live.Node) error {
	b := r.Balancers
	if b.manager == nil {
		return nil
	}
	recorded, err := r.Cluster.Deregistered(ctx)
	if err != nil || recorded[node.Name] == nil {
		return err
	}
	if err := b.manager.Register(ctx, b.config, node.ProviderID, recorded[node.Name]); err != nil {
		return fmt.Errorf("putting %s back into its load balancers: %w", node.Name, err)
	}
	return r.Cluster.RecordDeregistered(ctx, node.Name, nil)
}
