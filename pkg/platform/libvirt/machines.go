package libvirt

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

var (
	_ platform.Stopper       = (*Platform)(nil)
	_ platform.MasterManager = (*Platform)(nil)
)

// DialsFirstMaster implements platform.Unbalanced.
func (*Platform) DialsFirstMaster() {}

// These name a master's or a worker's volumes as the cluster module does.
func diskOf(machine string) string      { return machine + ".qcow2" }
func volumesOf(machine string) []string { return []string{diskOf(machine), machine + ".ign"} }

// ownDomains lists a cluster's masters, workers and gateway by name.
func ownDomains(c daemon.Conn, infraID string) ([]daemon.Domain, error) {
	domains, err := c.Domains()
	domains = slices.DeleteFunc(domains, func(d daemon.Domain) bool { return d.Mark.InfraID != infraID || d.Mark.Bootstrap })
	slices.SortFunc(domains, func(a, b daemon.Domain) int { return strings.Compare(a.Handle.Name, b.Handle.Name) })
	return domains, err
}

// ownNetwork returns false if the cluster has none.
func ownNetwork(c daemon.Conn, infraID string) (daemon.Network, bool, error) {
	network, err := c.Network(infraID)
	if daemon.Gone(err) || err == nil && network.Mark.InfraID != infraID {
		return daemon.Network{}, false, nil
	}
	return network, err == nil, err
}

// startPool returns false if the cluster has no pool.
func startPool(c daemon.Conn, infraID string) (daemon.Pool, bool, error) {
	pool, err := c.Pool(infraID)
	if daemon.Gone(err) || err == nil && !pool.Marked() {
		return pool, false, nil
	} else if err != nil {
		return pool, false, err
	}
	return pool, true, c.StartPool(pool)
}

func ask[T any](ctx context.Context, p *Platform, cluster platform.Cluster, use func(daemon.Conn) (T, error)) (zero T, _ error) {
	d, err := p.daemon(cluster.Config.Platform.Libvirt.URI)
	if err != nil {
		return zero, err
	}
	return daemon.Ask(ctx, d, use)
}

// Machines implements platform.MachineManager.
func (p *Platform) Machines(ctx context.Context, cluster platform.Cluster) ([]platform.Machine, error) {
	return ask(ctx, p, cluster, func(c daemon.Conn) ([]platform.Machine, error) {
		network, _, err := ownNetwork(c, cluster.Metadata.InfraID)
		if err != nil {
			return nil, err
		}
		domains, err := ownDomains(c, cluster.Metadata.InfraID)
		if err != nil {
			return nil, err
		}
		// A pool that is stopped or gone shows nothing.
		pool, _ := c.Pool(cluster.Metadata.InfraID)
		var machines []platform.Machine
		for _, d := range domains {
			if d.Handle.Name == p.GatewayName(cluster) {
				continue
			}
			host, _ := network.Host(d.Handle.Name)
			address, _ := netip.ParseAddr(host.Address) // zero without a lease
			m := platform.Machine{Name: d.Handle.Name, Address: address, Running: d.Active, Created: d.Mark.Created}
			if pool.Active && !d.Active {
				hasDisk, err := c.HasAll(pool, []string{diskOf(m.Name)})
				if m.DiskLost = !hasDisk; err != nil {
					return nil, err
				}
			}
			machines = append(machines, m)
		}
		return machines, nil
	})
}

// Start implements platform.MachineManager. It passes over a machine that lacks a volume or its network, which Provision makes.
func (p *Platform) Start(ctx context.Context, cluster platform.Cluster) ([]string, error) {
	infraID := cluster.Metadata.InfraID
	return ask(ctx, p, cluster, func(c daemon.Conn) (started []string, err error) {
		domains, err := ownDomains(c, infraID)
		if err != nil || len(domains) == 0 {
			return nil, err
		}
		network, ok, err := ownNetwork(c, infraID)
		if !ok {
			return nil, err
		}
		if !network.Active {
			if err := c.NetworkCreate(network.Handle); err != nil {
				return nil, fmt.Errorf("starting the network %s: %w", infraID, err)
			}
		}
		pool, ok, err := startPool(c, infraID)
		if !ok || err != nil {
			return nil, err
		}
		for _, d := range domains {
			if d.Active || slices.Contains(cluster.LeaveOff, d.Handle.Name) {
				continue
			}
			name := d.Handle.Name
			if complete, err := c.HasAll(pool, volumesOf(name)); err != nil {
				return started, err
			} else if !complete {
				p.log.Warnf("Machine %s has lost a volume, and is not started", name)
				continue
			}
			if err := c.DomainCreate(d.Handle); err != nil {
				return started, fmt.Errorf("starting %s: %w", name, err)
			}
			started = append(started, name)
		}
		return started, nil
	})
}

// DeleteWorker implements platform.MachineManager.
func (p *Platform) DeleteWorker(ctx context.Context, cluster platform.Cluster, worker platform.Machine) error {
	_, err := ask(ctx, p, cluster, func(c daemon.Conn) (struct{}, error) { return struct{}{}, deleteNode(c, cluster, worker.Name, false) })
	return err
}

// DeleteMaster implements platform.MasterManager.
func (p *Platform) DeleteMaster(ctx context.Context, cluster platform.Cluster, master platform.Machine) error {
	_, err := ask(ctx, p, cluster, func(c daemon.Conn) (struct{}, error) { return struct{}{}, deleteNode(c, cluster, master.Name, true) })
	return err
}

// deleteNode undefines the domain last, so that Machines still lists a machine whose deletion was interrupted.
func deleteNode(c daemon.Conn, cluster platform.Cluster, name string, master bool) error {
	infraID := cluster.Metadata.InfraID
	domain, err := c.Domain(name)
	switch {
	case daemon.Gone(err):
		return nil
	case err != nil:
		return err
	case domain.Mark.InfraID != infraID:
		return daemon.NotOurs("domain", name)
	}
	network, hasNetwork, err := ownNetwork(c, infraID)
	if err != nil {
		return err
	}
	// The API's names tell a master that this directory does not list.
	host, _ := network.Host(name)
	isMaster := slices.ContainsFunc(host.Aliases, func(alias string) bool { return strings.HasPrefix(alias, "api") }) ||
		slices.ContainsFunc(cluster.Machines, func(m api.Machine) bool { return m.Name == name && m.Pool == api.MasterPool })
	if domain.Mark.Bootstrap || isMaster && !master {
		return fmt.Errorf("%s is no worker, and is not deleted", name)
	}
	if err := c.PowerOff(domain); err != nil {
		return err
	}
	if err := removeVolumes(c, infraID, func(volume string) bool {
		return slices.ContainsFunc(volumesOf(name), func(own string) bool { return volume == own || volume == daemon.Unfinished(own) })
	}); err != nil {
		return err
	}
	if hasNetwork {
		if err := c.RemoveHost(infraID, name); err != nil {
			return err
		}
	}
	return c.RemoveDomain(domain)
}
