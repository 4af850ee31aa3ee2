package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// Nova's states of a server that is off.
const (
	shutOff   = "SHUTOFF"
	paused    = "PAUSED"
	suspended = "SUSPENDED"
	shelved   = "SHELVED"
	offloaded = "SHELVED_OFFLOADED"
)

func isOff(s owned.Item) bool {
	return slices.Contains([]string{shutOff, paused, suspended, shelved, offloaded}, s.Status)
}

// listMachines returns a layout that has only the cluster's servers and ports. It needs nothing of the config.
func (p *Platform) listMachines(ctx context.Context, cluster platform.Cluster) (*layout, error) {
	c, err := p.open(ctx, cluster.Metadata.OpenStack)
	if err != nil {
		return nil, err
	}
	l := &layout{Cluster: cluster, cloud: c}
	marked, err := owned.ListMachines(ctx, c)
	l.existing = marked.With(l.mark()...)
	return l, err
}

func (l *layout) isNode(name string) bool {
	return name != l.name(string(serviceRole)) && name != l.name(string(bootstrapRole))
}

// Machines implements platform.MachineManager. A server that failed before it ever ran is no machine.
func (p *Platform) Machines(ctx context.Context, cluster platform.Cluster) ([]platform.Machine, error) {
	l, err := p.listMachines(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var machines []platform.Machine
	for _, s := range l.existing.Of(owned.Server) {
		if s.Failed || !l.isNode(s.Name) {
			continue
		}
		m := platform.Machine{Name: s.Name, ProviderID: providerPrefix + s.ID, Running: !isOff(s) && s.Status != "ERROR", Created: s.Created}
		if ports := l.existing.Of(owned.Port).Named(s.Name); len(ports) > 0 {
			m.Address = ports[0].Address
		}
		machines = append(machines, m)
	}
	slices.SortFunc(machines, func(a, b platform.Machine) int { return strings.Compare(a.Name, b.Name) })
	return machines, nil
}

// Start implements platform.MachineManager. It returns when Nova has taken the requests.
func (p *Platform) Start(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	l, err := p.listMachines(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var started []string
	for _, s := range l.existing.Of(owned.Server) {
		if !isOff(s) || s.Busy || slices.Contains(cluster.LeaveOff, s.Name) {
			continue
		}
		switch err := powerOn(ctx, l.cloud.Compute, s); {
		case err == nil:
			started = append(started, s.Name)
		// It has changed its state since the listing.
		case gophercloud.ResponseCodeIs(err, http.StatusConflict) || gophercloud.ResponseCodeIs(err, http.StatusNotFound):
		default:
			return started, fmt.Errorf("starting %s: %w", s.Name, err)
		}
	}
	return started, nil
}

func powerOn(ctx context.Context, nova *gophercloud.ServiceClient, s owned.Item) error {
	switch s.Status {
	case shutOff:
		return servers.Start(ctx, nova, s.ID).Err
	case paused:
		return servers.Unpause(ctx, nova, s.ID).Err
	case suspended:
		return servers.Resume(ctx, nova, s.ID).Err
	}
	return servers.Unshelve(ctx, nova, s.ID, servers.UnshelveOpts{}).Err
}

// DeleteWorker implements platform.MachineManager. It needs no state.
func (p *Platform) DeleteWorker(ctx context.Context, cluster platform.Cluster, worker platform.Machine) error {
	return p.deleteNode(ctx, cluster, worker.Name, false)
}

// DeleteMaster implements platform.MasterManager.
func (p *Platform) DeleteMaster(ctx context.Context, cluster platform.Cluster, master platform.Machine) error {
	return p.deleteNode(ctx, cluster, master.Name, true)
}

func (p *Platform) deleteNode(ctx context.Context, cluster platform.Cluster, name string, master bool) error {
	c, err := p.open(ctx, cluster.Metadata.OpenStack)
	if err != nil {
		return err
	}
	l := &layout{Cluster: cluster, cloud: c}
	if err := l.findExisting(ctx); err != nil {
		return err
	}
	if !l.isNode(name) || l.isMaster(name) && !master {
		return fmt.Errorf("%s is no worker, and only workers can be deleted", name)
	}
	return l.remove(ctx, p.log, func(item owned.Item) bool {
		return item.Name == name && slices.Contains([]owned.Kind{owned.Server, owned.Volume, owned.Trunk, owned.Port}, item.Kind)
	})
}

// isMaster also knows, by its port's security group, a master that the directory lacks.
func (l *layout) isMaster(name string) bool {
	inGroup := func(r role) bool {
		return slices.ContainsFunc(l.existing.Of(owned.SecurityGroup).Named(l.name(string(r))), func(group owned.Item) bool {
			return slices.ContainsFunc(l.existing.Named(name), func(port owned.Item) bool { return slices.Contains(port.SecurityGroups, group.ID) })
		})
	}
	return inGroup(masterRole) && !inGroup(workerRole) ||
		slices.ContainsFunc(l.Machines, func(m api.Machine) bool { return m.Name == name && m.Pool == api.MasterPool })
}
