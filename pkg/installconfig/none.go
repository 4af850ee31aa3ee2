package installconfig

import (
	"net"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// None is the platform whose machines the user provides.
type None struct {
	// The http or https URL at which you host the release/ folder. Without it,
	// bootstrap.ign carries the release.
	ReleaseURL string `json:"releaseURL,omitempty"`

	// Machines to boot over the network.
	Hosts []Host `json:"hosts,omitempty"`
}

// Host is a machine that boots over the network.
type Host struct {
	// The machine's host name.
	Name string `json:"name" schema:"required"`

	// `bootstrap`, `master` or the name of a compute pool.
	Role string `json:"role" schema:"required"`

	// The MAC address of the interface that boots.
	MACAddress string `json:"macAddress" schema:"required"`

	// The disk to install to, such as /dev/sda. Its content is lost.
	InstallDisk string `json:"installDisk" schema:"required"`
}

func (*None) traits() platformTraits {
	// The network and broadcast addresses, and the bootstrap machine.
	return platformTraits{replicas: 3, machineNetwork: defaultMachineNetwork, severalNetworks: true, reservedAddresses: 3}
}

func (n *None) complete(r *report, c *Config) {
	checkURL(r, "platform.none.releaseURL", n.ReleaseURL, "http", "https")

	roles := map[string]bool{"bootstrap": true}
	for _, pool := range c.pools() {
		roles[pool.Name] = true
	}
	names, addresses := map[string]bool{}, map[string]bool{}
	for i := range n.Hosts {
		host, path := &n.Hosts[i], schema.Index("platform.none.hosts", i)
		if checkDomain(r, path+".name", host.Name) && names[host.Name] {
			r.errorf(path+".name", "another host has this name")
		}
		if !roles[host.Role] {
			r.errorf(path+".role", "%s is not bootstrap, master or the name of a compute pool", show(host.Role))
		}
		if address, err := net.ParseMAC(host.MACAddress); err != nil || len(address) != 6 {
			r.errorf(path+".macAddress", "%s is not a MAC address, such as 52:54:00:a1:9c:ae", show(host.MACAddress))
		} else if host.MACAddress = address.String(); addresses[host.MACAddress] {
			r.errorf(path+".macAddress", "another host has this address")
		}
		if !strings.HasPrefix(host.InstallDisk, "/dev/") {
			r.errorf(path+".installDisk", "%s is not a device, such as /dev/sda", show(host.InstallDisk))
		}
		names[host.Name], addresses[host.MACAddress] = true, true
	}
}

func (n *None) redacted() Platform {
	masked := *n
	masked.ReleaseURL = redactURL(n.ReleaseURL)
	return Platform{None: &masked}
}
