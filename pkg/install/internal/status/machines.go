package status

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// machine is a master or a worker as its platform sees it.
type machine struct {
	Name    string     `json:"name"`
	Group   string     `json:"group,omitempty"`
	Address netip.Addr `json:"address,omitzero"`
	Running bool       `json:"running"`
}

// clusterOfCopy is zero unless a copy of a directory that has no metadata.json has made machines.
func clusterOfCopy(ctx context.Context, env *command.Env, store *asset.Store) workdir.Target {
	ctx, cancel := env.Limit(ctx, statusTimeout)
	defer cancel()
	t, _ := workdir.EarlyTarget(env, store)
	if found, _ := listMachines(ctx, env, store, t); len(found) == 0 {
		return workdir.Target{}
	}
	return t
}

// listMachines asks the platform. The list is nil, with no error, where the user makes the machines.
func listMachines(ctx context.Context, env *command.Env, store *asset.Store, t workdir.Target) ([]machine, error) {
	if t.Platform == "" || !store.Has(graph.MachinesID) {
		return nil, nil
	}
	p, err := env.Platform(t.Platform)
	manager, ok := p.(platform.MachineManager)
	if !ok {
		return nil, err
	}
	cluster, err := workdir.RecordedCluster(env, store, t, p)
	if err != nil {
		return nil, err
	}
	found, err := manager.Machines(ctx, cluster)
	if err != nil {
		return nil, err
	}
	list := []machine{}
	for _, m := range found {
		list = append(list, machine{Name: m.Name, Group: m.Group, Address: m.Address, Running: m.Running})
	}
	slices.SortFunc(list, func(a, b machine) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}
