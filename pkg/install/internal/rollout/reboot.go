package rollout

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/pkg/install/internal/plan"
)

// Reboot restarts the nodes of the plan's updates, in the order of a change.
func (r Rollout) Reboot(ctx context.Context) error {
	defer r.Downtime.measure(ctx, r.Cluster)()
	for _, step := range []func(context.Context) error{r.tidyNodes, r.updateMasters, r.updateWorkers, r.recheck} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reboot returns when the node works as well as it did, and the pods of its DaemonSets have started again.
func (r Rollout) reboot(ctx context.Context, u plan.Update) error {
	var daemons map[types.UID]string
	var err error
	if u.Ready {
		if daemons, err = r.Cluster.DaemonsOn(ctx, u.Name); err != nil {
			return err
		}
	}
	if err := r.Agents.Reboot(ctx, u.Peer(), u.State.Boot); err != nil {
		return err
	}
	err = r.Cluster.Retry(ctx, "waiting for "+u.Name, func(ctx context.Context) error {
		switch state, err := r.Agents.State(ctx, u.Peer()); {
		case err != nil || state.Boot == u.State.Boot:
			return errors.New("it has not booted yet")
		case len(state.Faults) > len(u.State.Faults):
			return errors.New("its units are starting")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.Cluster.AwaitRestarts(ctx, u.Name, daemons)
}
