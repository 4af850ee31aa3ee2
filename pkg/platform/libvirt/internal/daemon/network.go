package daemon

import (
	"net"
	"net/netip"
	"slices"

	"github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"
)

// Network is a virtual network as it is now.
type Network struct {
	libvirtxml.Network
	Handle libvirt.Network
	Mark   Mark
	Active bool
}

// Network finds one by name.
func (c Conn) Network(name string) (Network, error) {
	handle, err := c.NetworkLookupByName(name)
	if err != nil {
		return Network{}, err
	}
	return c.describeNetwork(handle)
}

// Networks lists everyone's.
func (c Conn) Networks() ([]Network, error) {
	handles, _, err := c.ConnectListAllNetworks(1, 0)
	if err != nil {
		return nil, err
	}
	return lookUpAll(handles, c.describeNetwork)
}

func (c Conn) describeNetwork(handle libvirt.Network) (Network, error) {
	text, err := c.NetworkGetXMLDesc(handle, 0)
	if err != nil {
		return Network{}, err
	}
	active, err := c.NetworkIsActive(handle)
	if err != nil {
		return Network{}, err
	}
	n := Network{Handle: handle, Mark: markIn(text), Active: active == 1}
	err = n.Unmarshal(text)
	return n, err
}

// RemoveNetwork stops and forgets a network.
func (c Conn) RemoveNetwork(n Network) error {
	if err := unlessStopped(c.NetworkDestroy(n.Handle)); err != nil {
		return err
	}
	return unlessGone(c.NetworkUndefine(n.Handle))
}

// Prefixes are the network's address ranges.
func (n Network) Prefixes() []netip.Prefix {
	var prefixes []netip.Prefix
	for _, ip := range n.IPs {
		bits := int(ip.Prefix)
		if mask := net.ParseIP(ip.Netmask).To4(); mask != nil {
			bits, _ = net.IPMask(mask).Size()
		} else if bits == 0 {
			bits, _ = net.ParseIP(ip.Address).DefaultMask().Size()
		}
		if address, err := netip.ParseAddr(ip.Address); err == nil {
			prefixes = append(prefixes, netip.PrefixFrom(address, bits).Masked())
		}
	}
	return prefixes
}

// Host is a machine's entries in a network: its fixed lease, and further DNS names for its address.
type Host struct {
	Name, MAC, Address string
	Aliases            []string
}

// Hosts lists those with a fixed lease.
func (n Network) Hosts() []Host {
	var hosts []Host
	for _, ip := range n.IPs {
		if ip.DHCP != nil {
			for _, lease := range ip.DHCP.Hosts {
				hosts = append(hosts, Host{Name: lease.Name, MAC: lease.MAC, Address: lease.IP, Aliases: n.aliases(lease.IP)})
			}
		}
	}
	return hosts
}

func (n Network) aliases(address string) []string {
	names := []string{}
	if n.DNS == nil {
		return names
	}
	for _, record := range n.DNS.Host {
		if record.IP == address {
			for _, name := range record.Hostnames {
				names = append(names, name.Hostname)
			}
		}
	}
	return names
}

// Host finds a machine's entries.
func (n Network) Host(name string) (Host, bool) {
	hosts := n.Hosts()
	i := slices.IndexFunc(hosts, func(h Host) bool { return h.Name == name })
	if i < 0 {
		return Host{}, false
	}
	return hosts[i], true
}

// SetHost gives a machine these entries, in place of those that it has.
func (c Conn) SetHost(network string, h Host) error {
	n, err := c.Network(network)
	if err != nil {
		return err
	}
	if old, _ := n.Host(h.Name); old.MAC == h.MAC && old.Address == h.Address && slices.Equal(old.Aliases, h.Aliases) {
		return nil
	}
	if err := c.RemoveHost(network, h.Name); err != nil {
		return err
	}
	// The lease comes first and goes last, since the DNS record is found through it.
	lease := &libvirtxml.NetworkDHCPHost{Name: h.Name, MAC: h.MAC, IP: h.Address}
	if err := c.update(n, libvirt.NetworkUpdateCommandAddLast, libvirt.NetworkSectionIPDhcpHost, lease); err != nil || len(h.Aliases) == 0 {
		return err
	}
	record := &libvirtxml.NetworkDNSHost{IP: h.Address}
	for _, name := range h.Aliases {
		record.Hostnames = append(record.Hostnames, libvirtxml.NetworkDNSHostHostname{Hostname: name})
	}
	return c.update(n, libvirt.NetworkUpdateCommandAddLast, libvirt.NetworkSectionDNSHost, record)
}

// RemoveHost takes a machine's entries out of a network.
func (c Conn) RemoveHost(network, name string) error {
	n, err := c.Network(network)
	h, ok := n.Host(name)
	if err != nil || !ok {
		return unlessGone(err)
	}
	if len(h.Aliases) > 0 {
		// By address alone: a name would match the other machines' records too.
		if err := c.update(n, libvirt.NetworkUpdateCommandDelete, libvirt.NetworkSectionDNSHost, &libvirtxml.NetworkDNSHost{IP: h.Address}); err != nil {
			return err
		}
	}
	return c.update(n, libvirt.NetworkUpdateCommandDelete, libvirt.NetworkSectionIPDhcpHost, &libvirtxml.NetworkDHCPHost{Name: name})
}

func (c Conn) update(n Network, command libvirt.NetworkUpdateCommand, section libvirt.NetworkUpdateSection, entry libvirtxml.Document) error {
	text, err := entry.Marshal()
	if err != nil {
		return err
	}
	flags := libvirt.NetworkUpdateAffectConfig
	if n.Active {
		flags |= libvirt.NetworkUpdateAffectLive
	}
	return c.NetworkUpdateCompat(n.Handle, command, section, -1, text, flags)
}
