package installconfig

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// Networking holds the address ranges and the choice of pod network.
type Networking struct {
	// The pod network. The default, `VXLAN`, is built in, and `OpenShiftSDN` and
	// `OVNKubernetes` select it too. With any other name none is installed, and
	// you put your own in manifests/.
	NetworkType string `json:"networkType"`

	// The networks of the machines. The default is 10.0.0.0/16; on libvirt,
	// 192.168.126.0/24; on local, a /24 that is free on the host. local, libvirt
	// and openstack take one network.
	MachineNetwork []MachineNetwork `json:"machineNetwork,omitempty"`

	// The network of the pods: one entry. The default is 10.128.0.0/14.
	ClusterNetwork []ClusterNetwork `json:"clusterNetwork"`

	// The network of the Services: one entry, from /12 to /28. The default is
	// 172.30.0.0/16.
	ServiceNetwork []netip.Prefix `json:"serviceNetwork"`

	// The DNS domain of Services inside the cluster. The default is
	// `cluster.local`.
	DNSDomain string `json:"dnsDomain"`

	// The MTU of pods on the built-in network, from 576 to 9216. The default
	// follows the machine's interface.
	MTU int `json:"mtu,omitempty"`
}

// MachineNetwork is a range of machine addresses.
type MachineNetwork struct {
	// The range of addresses.
	CIDR netip.Prefix `json:"cidr" schema:"required"`
}

// ClusterNetwork is a range of pod addresses.
type ClusterNetwork struct {
	// The range of addresses.
	CIDR netip.Prefix `json:"cidr" schema:"required"`

	// The prefix length of each node's share of the range, at most 28. The
	// default is 23, for 510 addresses.
	HostPrefix int `json:"hostPrefix"`
}

const (
	builtInNetwork = "VXLAN"

	// smallestNetwork is the longest prefix that leaves room for the cluster's
	// own pods and Services.
	smallestNetwork = 28
)

// BuiltIn reports whether the installer's own pod network is selected.
func (n Networking) BuiltIn() bool {
	return n.NetworkType == builtInNetwork
}

// Machines returns the ranges of MachineNetwork.
func (n Networking) Machines() (ranges []netip.Prefix) {
	for _, network := range n.MachineNetwork {
		ranges = append(ranges, network.CIDR)
	}
	return ranges
}

func (n *Networking) applyDefaults(r *report, defaults Defaults, machineNetwork netip.Prefix) {
	n.NetworkType = cmp.Or(n.NetworkType, defaults.NetworkType)
	n.DNSDomain = cmp.Or(n.DNSDomain, defaults.DNSDomain)
	if len(n.MachineNetwork) == 0 && machineNetwork.IsValid() {
		n.MachineNetwork = []MachineNetwork{{CIDR: machineNetwork}}
	}
	if len(n.ClusterNetwork) == 0 {
		n.ClusterNetwork = []ClusterNetwork{{CIDR: defaults.ClusterNetwork}}
	}
	if !r.has("networking.clusterNetwork[0].hostPrefix") {
		n.ClusterNetwork[0].HostPrefix = defaults.HostPrefix
	}
	if len(n.ServiceNetwork) == 0 {
		n.ServiceNetwork = []netip.Prefix{defaults.ServiceNetwork}
	}
}

func (n *Networking) complete(r *report, traits platformTraits, machines int) {
	n.completeType(r)
	n.checkMachineNetwork(r, traits, machines)
	n.checkClusterNetwork(r, machines)
	n.checkServiceNetwork(r)
	n.checkRanges(r)
	checkDomain(r, "networking.dnsDomain", n.DNSDomain)

	switch {
	case n.MTU == 0:
	case !n.BuiltIn():
		r.errorf("networking.mtu", "applies to the built-in pod network only; set the MTU in your own network's manifests")
	case n.MTU < 576 || n.MTU > 9216:
		r.errorf("networking.mtu", "%d is not between 576 and 9216", n.MTU)
	}
}

func (n *Networking) completeType(r *report) {
	const path = "networking.networkType"
	meant := nearest([]string{builtInNetwork, "OpenShiftSDN", "OVNKubernetes"}, n.NetworkType)
	switch {
	case strings.EqualFold(n.NetworkType, builtInNetwork):
		n.NetworkType = builtInNetwork
	case strings.EqualFold(n.NetworkType, meant):
		r.infof(path, "%s selects the built-in %s pod network", n.NetworkType, builtInNetwork)
		n.NetworkType = builtInNetwork
	case meant != "":
		// Taken at its word, a slip would leave the cluster with no pod network.
		r.errorf(path, "%s looks like a misspelling; write %s, or the name of your own network", show(n.NetworkType), meant)
	default:
		r.warnf(path, "%s is not built in, so no pod network is installed; put its manifests in manifests/, or write %s", show(n.NetworkType), builtInNetwork)
	}
}

func (n *Networking) checkMachineNetwork(r *report, traits platformTraits, machines int) {
	const path = "networking.machineNetwork"
	if len(n.MachineNetwork) > 1 && !traits.severalNetworks {
		r.errorf(schema.Index(path, 1), "this platform takes one machine network")
		return
	}

	room := 0
	if len(n.MachineNetwork) == 0 { // the platform will pick a /24
		room = 256 - traits.reservedAddresses
	}
	for _, network := range n.MachineNetwork {
		if !network.CIDR.IsValid() {
			return
		}
		room += max(0, 1<<(32-network.CIDR.Bits())-traits.reservedAddresses)
	}
	if room < machines && machines <= maxMachines {
		r.errorf(path, "has addresses for %d machines, and the pools have %d; give a larger network", room, machines)
	}
}

func (n *Networking) checkClusterNetwork(r *report, machines int) {
	const path = "networking.clusterNetwork[0]"
	if len(n.ClusterNetwork) > 1 {
		r.errorf("networking.clusterNetwork[1]", "only one clusterNetwork is supported; give one that is large enough")
	}
	network := n.ClusterNetwork[0]
	switch subnetBits := network.HostPrefix - network.CIDR.Bits(); {
	case !network.CIDR.IsValid():
	case network.HostPrefix > smallestNetwork:
		r.errorf(path+".hostPrefix", "a /%d leaves a node too few addresses for its pods; give at most %d", network.HostPrefix, smallestNetwork)
	case subnetBits < 0:
		r.errorf(path+".hostPrefix", "a /%d for each node does not fit in %s; raise hostPrefix, or give a larger network", network.HostPrefix, network.CIDR)
	case subnetBits > 16:
		r.errorf(path+".hostPrefix", "Kubernetes cannot divide %s into more than 65536 subnets; give at most %d", network.CIDR, network.CIDR.Bits()+16)
	case 1<<subnetBits < machines && machines <= maxMachines:
		r.errorf(path, "%s has a /%d for %d nodes, and the pools have %d; raise hostPrefix, or give a larger network", network.CIDR, network.HostPrefix, 1<<subnetBits, machines)
	}
}

func (n *Networking) checkServiceNetwork(r *report) {
	const path = "networking.serviceNetwork[0]"
	if len(n.ServiceNetwork) > 1 {
		r.errorf("networking.serviceNetwork[1]", "only one serviceNetwork is supported")
	}
	switch network := n.ServiceNetwork[0]; {
	case !network.IsValid():
	case network.Bits() < 12:
		r.errorf(path, "%s is too large: Kubernetes allows 20 host bits, a /12", network)
	case network.Bits() > smallestNetwork:
		r.errorf(path, "%s is too small; give at least a /%d", network, smallestNetwork)
	}
}
