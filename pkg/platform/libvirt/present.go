package libvirt

import (
	"net/netip"

	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// present is what libvirt has of the cluster.
type present struct {
	kvm      bool
	hasImage bool
	// fixed has the machines' addresses by name.
	fixed map[string]netip.Addr
	// leased has the addresses that the DHCP server will not yet give to another, even those of machines that are gone.
	leased []netip.Addr
	// defined names the masters and workers that have a domain.
	defined []string
	// sizes has the CPUs and memory of those that also have their disk.
	sizes map[string]spec
}

func findPresent(c daemon.Conn, infraID string) (found present, err error) {
	if found.kvm, err = c.HasKVM(); err != nil {
		return found, err
	}
	pool, err := c.Pool(infraID)
	if err == nil && pool.Active && pool.Marked() {
		found.hasImage, err = c.HasComplete(pool, imageVolume)
	}
	if err != nil && !daemon.Gone(err) {
		return found, err
	}
	stopped := err == nil && !pool.Active && pool.Marked()

	if err := found.findDomains(c, infraID, pool); err != nil {
		return found, err
	}

	network, err := c.Network(infraID)
	if daemon.Gone(err) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	found.fixed = map[string]netip.Addr{}
	for _, host := range network.Hosts() {
		if address, err := netip.ParseAddr(host.Address); err == nil {
			found.fixed[host.Name] = address
		}
	}
	// A stopped pool shows nothing, but no machine was made before the image was complete.
	found.hasImage = found.hasImage || stopped && len(found.fixed) > 0
	leases, _, err := c.NetworkGetDhcpLeases(network.Handle, nil, 1, 0)
	for _, lease := range leases {
		if address, err := netip.ParseAddr(lease.Ipaddr); err == nil {
			found.leased = append(found.leased, address)
		}
	}
	return found, err
}

func (p *present) findDomains(c daemon.Conn, infraID string, pool daemon.Pool) error {
	domains, err := ownDomains(c, infraID)
	if err != nil {
		return err
	}
	p.sizes = map[string]spec{}
	for _, d := range domains {
		name := d.Handle.Name
		p.defined = append(p.defined, name)
		// A domain without its disk is what an interrupted DeleteWorker leaves.
		if pool.Active && !d.Active {
			if hasDisk, err := c.HasComplete(pool, diskOf(name)); err != nil {
				return err
			} else if !hasDisk {
				continue
			}
		}
		definition, err := d.Definition()
		if err != nil {
			return err
		}
		// libvirt writes sizes in KiB.
		p.sizes[name] = spec{VCPUs: int(definition.VCPU.Value), MemoryMiB: int(definition.Memory.Value >> 10)}
	}
	return nil
}
