package libvirt

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// Places in the machine network. A gateway takes the first node's.
const (
	hostIndex      = 1
	bootstrapIndex = 2
	firstNodeIndex = 3
)

// imageVolume is the operating system's image in the cluster's pool. The modules have the same name.
const imageVolume = "os.img"

// guest is a machine with its size and its place in the network.
type guest struct {
	api.Machine
	spec
	address netip.Addr
}

// mac is a locally administered address that follows from the name, and so from the infra ID.
func (g guest) mac() string {
	digest := sha256.Sum256([]byte(g.Name))
	return net.HardwareAddr(append([]byte{0x52}, digest[:5]...)).String()
}

func bootstrapName(infraID string) string { return infraID + "-" + api.BootstrapPool }

// layout is a cluster as it is to be.
type layout struct {
	platform.Cluster
	daemon  *daemon.Daemon
	network netip.Prefix
	// nodes has the masters first.
	nodes []guest
	// bootstrap is nil once it is gone, and gateway in a cluster of the first release.
	bootstrap, gateway *guest
	present
}

func (p *Platform) layOut(ctx context.Context, cluster platform.Cluster) (l *layout, err error) {
	l = &layout{Cluster: cluster, network: cluster.Site.MachineNetwork[0]}
	if l.daemon, err = p.daemon(cluster.Config.Platform.Libvirt.URI); err != nil {
		return nil, err
	}
	l.present, err = daemon.Ask(ctx, l.daemon, func(c daemon.Conn) (present, error) { return findPresent(c, cluster.Metadata.InfraID) })
	if err != nil {
		return nil, err
	}
	return l, l.place()
}

// place leaves each machine the address that it has, and gives the others the lowest that are free.
func (l *layout) place() error {
	var masters, workers []guest
	for _, m := range l.Machines {
		s, err := machines.DecodeSpec[spec](m.Spec)
		// A machine gets new settings only when it is made again.
		if size, exists := l.sizes[m.Name]; exists {
			s.VCPUs, s.MemoryMiB = size.VCPUs, size.MemoryMiB
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", m.Name, err)
		case m.Name == bootstrapName(l.Metadata.InfraID):
			return fmt.Errorf("a Machine is called %s, which is the bootstrap machine's name; choose another", m.Name)
		case m.Name == gatewayName(l.Metadata.InfraID) && hasGateway(l.Site):
			return fmt.Errorf("a Machine is called %s, which is the gateway's name; choose another", m.Name)
		case m.Pool == api.MasterPool:
			masters = append(masters, guest{m, s, l.fixed[m.Name]})
		default:
			workers = append(workers, guest{m, s, l.fixed[m.Name]})
		}
	}
	l.nodes = slices.Concat(masters, workers)
	if !l.BootstrapGone {
		machine := api.Machine{Name: bootstrapName(l.Metadata.InfraID), Pool: api.BootstrapPool}
		l.bootstrap = &guest{machine, bootstrapSpec(masters[0].spec), api.Host(l.network, bootstrapIndex)}
	}

	taken := map[netip.Addr]bool{}
	for _, address := range l.fixed {
		taken[address] = true
	}
	if hasGateway(l.Site) {
		model := masterSpec
		if len(masters) > 0 {
			model = masters[0].spec
		}
		l.gateway = &guest{api.Machine{Name: gatewayName(l.Metadata.InfraID), Pool: gatewayPool}, bootstrapSpec(model), l.Site.APIAddress}
		taken[l.gateway.address] = true
	}
	// Without a gateway, the kubeconfig has the first master's address, so its successor gets that, and no other machine does.
	if first := l.Site.APIAddress; (l.BootstrapGone || l.Restoring) && !taken[first] {
		taken[first] = true
		if i := slices.IndexFunc(masters, func(g guest) bool { return g.Name == l.Metadata.InfraID+"-master-0" && !g.address.IsValid() }); i >= 0 {
			l.nodes[i].address = first
		}
	}
	for _, address := range l.leased {
		taken[address] = true
	}
	next := api.Host(l.network, firstNodeIndex)
	for i, node := range l.nodes {
		if node.address.IsValid() {
			continue
		}
		for taken[next] {
			next = next.Next()
		}
		// The last address is for broadcasts.
		if !l.network.Contains(next.Next()) {
			return fmt.Errorf("the machine network %s has no address left for %s; ask for fewer machines, or for a larger networking.machineNetwork", l.network, node.Name)
		}
		l.nodes[i].address, taken[next] = next, true
	}
	return nil
}

func (l *layout) guests() (all []guest) {
	for _, g := range []*guest{l.bootstrap, l.gateway} {
		if g != nil {
			all = append(all, *g)
		}
	}
	return append(all, l.nodes...)
}
