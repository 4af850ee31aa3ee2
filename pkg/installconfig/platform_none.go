package installconfig

import (
	"net"
	"net/netip"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// None is the platform whose machines the user provides.
type None struct {
	// The http or https URL at which you host the release/ folder. Without it,
	// bootstrap.ign carries the release.
	ReleaseURL string `json:"releaseURL,omitempty"`

	// The IPv4 address of your load balancer, for the DNS records in network/.
	BalancerAddress string `json:"balancerAddress,omitempty"`

	// Your machines: for `serve` to boot, for the files in network/, and for
	// `wait-for` to name when they are missing.
	Hosts []Host `json:"hosts,omitempty"`
}

// Host is one of the user's machines.
type Host struct {
	// The machine's host name.
	Name string `json:"name" schema:"required"`

	// `bootstrap`, `master` or the name of a compute pool.
	Role string `json:"role" schema:"required"`

	// The MAC address of the interface that boots. Leave it out, with
	// installDisk, for a machine that `serve` is not to install.
	MACAddress string `json:"macAddress,omitempty"`

	// The disk that `serve` installs to, such as /dev/sda. Its content is lost.
	InstallDisk string `json:"installDisk,omitempty"`

	// The IPv4 address that your DHCP server gives the machine, for the files in
	// network/.
	Address string `json:"address,omitempty"`
}

func (*None) traits() platformTraits {
	// The network and broadcast addresses, and the bootstrap machine.
	return platformTraits{replicas: 3, machineNetwork: defaultMachineNetwork, severalNetworks: true, reservedAddresses: 3}
}

func (n None) fixed() Platform {
	n.Hosts = nil
	return Platform{None: &n}
}

func (n *None) complete(r *report, c *Config, _ Defaults) {
	checkURL(r, "platform.none.releaseURL", n.ReleaseURL, "http", "https")
	checkIPv4(r, "platform.none.balancerAddress", n.BalancerAddress)
	if c.Proxy != nil && *c.Proxy != (Proxy{}) && c.Proxy.NoProxy != "*" && !r.has("networking.machineNetwork") && !r.has("networking.machineNetwork[0].cidr") {
		r.warnf("proxy", "networking.machineNetwork is not set, so only machines in its default, %s, are reached without the proxy; set it to your machines' range",
			c.Networking.MachineNetwork[0].CIDR)
	}

	// The count of each role's hosts.
	roles := map[string]int{"bootstrap": 0}
	for _, pool := range c.pools() {
		roles[pool.Name] = 0
	}
	names, addresses := map[string]bool{}, map[string]bool{}
	for i := range n.Hosts {
		host, path := &n.Hosts[i], schema.Index("platform.none.hosts", i)
		if checkDomain(r, path+".name", host.Name) && names[host.Name] {
			r.errorf(path+".name", "another host has this name")
		}
		switch before, known := roles[host.Role]; {
		case !known:
			r.errorf(path+".role", "%s is not bootstrap, master or the name of a compute pool", show(host.Role))
		case host.Role == "bootstrap" && before == 1:
			r.errorf(path+".role", "another host is the bootstrap machine, and a cluster has one")
		case host.Role == "master" && before >= c.ControlPlane.Replicas:
			r.errorf(path+".role", "is one master more than controlPlane.replicas, and could never join")
		default:
			roles[host.Role]++
		}
		host.completeBoot(r, path)
		checkIPv4(r, path+".address", host.Address)
		if host.MACAddress != "" && addresses[host.MACAddress] {
			r.errorf(path+".macAddress", "another host has this address")
		}
		if host.Address != "" && addresses[host.Address] {
			r.errorf(path+".address", "another host has this address")
		}
		names[host.Name], addresses[host.MACAddress], addresses[host.Address] = true, true, true
	}
}

func (h *Host) completeBoot(r *report, path string) {
	if h.MACAddress == "" && h.InstallDisk == "" {
		return
	}
	switch address, err := net.ParseMAC(h.MACAddress); {
	case h.MACAddress == "":
		r.errorf(path+".macAddress", "is required with installDisk")
	case err != nil || len(address) != 6:
		r.errorf(path+".macAddress", "%s is not a MAC address, such as 52:54:00:a1:9c:ae", show(h.MACAddress))
	default:
		h.MACAddress = address.String()
	}
	if h.InstallDisk == "" {
		r.errorf(path+".installDisk", "is required with macAddress")
	} else if !strings.HasPrefix(h.InstallDisk, "/dev/") {
		r.errorf(path+".installDisk", "%s is not a device, such as /dev/sda", show(h.InstallDisk))
	}
}

// checkIPv4 checks an optional address.
func checkIPv4(r *report, path, text string) {
	if address, _ := netip.ParseAddr(text); text != "" && !address.Is4() {
		r.errorf(path, "%s is not an IPv4 address, such as 10.0.0.5", show(text))
	}
}

func (n *None) redacted() Platform {
	masked := *n
	masked.ReleaseURL = redactURL(n.ReleaseURL)
	return Platform{None: &masked}
}
