package converge

import (
	"context"
	"maps"
	"slices"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/api"
)

// State says how the node is.
func (n Node) State(ctx context.Context) (revision.State, error) {
	r, err := n.record()
	if err != nil {
		return revision.State{}, err
	}
	current, err := n.loadLayout(r.Current)
	if err != nil {
		return revision.State{}, err
	}
	state := revision.State{Protocol: revision.Protocol, Pool: current.agent.Pool, Revision: r.Current, Adopted: r.Adopted, Failure: r.Attempt.Failure, DiskFree: n.Store().Free()}
	state.Snapshots, state.Restore = etcd.Snapshots(), restoreOf(n.path(etcdData))
	state.RebootNeeded, state.DataLost = n.rebootNeeded(ctx), n.DataLost()
	if state.Boot, err = n.boot(); err != nil {
		return state, err
	}
	if r.applying() {
		state.Applying = r.Attempt.ID
	}
	s, err := takeSurvey(ctx, checks(current))
	for _, unit := range slices.Sorted(maps.Keys(s.faults)) {
		state.Faults = append(state.Faults, s.faults[unit].Error())
	}
	state.EtcdHealthy = state.Pool == api.MasterPool && s.faults[etcdUnit] == nil
	return state, err
}
