package local

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/miekg/dns"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
)

// network is a cluster's bridge, on which the host has the first address.
type network struct {
	prefix netip.Prefix
	bridge netlink.Link
}

type route struct {
	to   netip.Prefix
	link string
}

// hostRoutes lists the host's routes to particular networks. Wider ones than
// a /8 are default routes, or a VPN's way to stand in for one.
func hostRoutes() ([]route, error) {
	all, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Table: unix.RT_TABLE_UNSPEC}, netlink.RT_FILTER_TABLE)
	var routes []route
	for _, r := range all {
		to, invalid := netip.ParsePrefix(r.Dst.String())
		if invalid != nil || to.Bits() < 8 {
			continue
		}
		found := route{to: to, link: "no link"}
		if link, err := netlink.LinkByIndex(r.LinkIndex); err == nil {
			found.link = link.Attrs().Name
		}
		routes = append(routes, found)
	}
	return routes, err
}

// uplink is the link of the host's default route, or nil.
func uplink() (netlink.Link, error) {
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{}, netlink.RT_FILTER_DST)
	if err != nil || len(routes) == 0 || routes[0].LinkIndex == 0 {
		return nil, err
	}
	return netlink.LinkByIndex(routes[0].LinkIndex)
}

// openNetwork makes what is missing of the bridge, and lets its machines out through NAT.
func (c cluster) openNetwork(prefix netip.Prefix) (network, error) {
	attrs := netlink.NewLinkAttrs()
	// A bridge with no address of its own changes it as machines come and go.
	attrs.Name, attrs.HardwareAddr = c.bridge(), macAddress(api.Host(prefix, hostIndex))
	out, err := uplink()
	if err != nil {
		return network{}, err
	}
	if out != nil {
		attrs.MTU = min(out.Attrs().MTU, 1500)
		if err := enableForwarding(); err != nil {
			return network{}, err
		}
	}
	if err := netlink.LinkAdd(&netlink.Bridge{LinkAttrs: attrs}); err != nil && !errors.Is(err, unix.EEXIST) {
		return network{}, fmt.Errorf("making the bridge: %w", err)
	}
	n := network{prefix: prefix}
	if n.bridge, err = netlink.LinkByName(attrs.Name); err != nil {
		return network{}, err
	}
	if err := netlink.AddrReplace(n.bridge, n.address(hostIndex)); err != nil {
		return network{}, err
	}
	if err := netlink.LinkSetUp(n.bridge); err != nil {
		return network{}, err
	}
	return n, c.addRules(prefix)
}

// enableForwarding is not undone by destroy: other programs may rely on it by then.
func enableForwarding() error {
	return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0)
}

func (n network) address(index int) *netlink.Addr {
	return &netlink.Addr{IPNet: &net.IPNet{IP: api.Host(n.prefix, index).AsSlice(), Mask: net.CIDRMask(n.prefix.Bits(), 32)}}
}

// macAddress stays the same when a machine starts again, so its neighbours' caches stay true.
func macAddress(address netip.Addr) net.HardwareAddr {
	return append(net.HardwareAddr{0x0a, 0x00}, address.AsSlice()...)
}

// connector attaches a machine that is starting.
func (n network) connector(index int) func(pid int) error {
	return func(pid int) error { return n.attach(pid, index) }
}

// attach plugs the network namespace of a process into the bridge.
func (n network) attach(pid, index int) error {
	attrs := netlink.NewLinkAttrs()
	attrs.Name = fmt.Sprintf("%sv%x", n.bridge.Attrs().Name, index)
	attrs.MTU, attrs.MasterIndex, attrs.Flags = n.bridge.Attrs().MTU, n.bridge.Attrs().Index, net.FlagUp
	// The kernel may not have finished with the namespace of the machine's last run.
	if err := deleteLink(attrs.Name); err != nil {
		return err
	}
	return container.Connect(pid, attrs, macAddress(api.Host(n.prefix, index)), n.address(index), api.Host(n.prefix, hostIndex))
}

// links names the bridge's ports and then the bridge.
func (c cluster) links() ([]string, error) {
	all, err := netlink.LinkList()
	bridge := slices.IndexFunc(all, func(l netlink.Link) bool { return l.Attrs().Name == c.bridge() && l.Type() == "bridge" })
	if err != nil || bridge < 0 {
		return nil, err
	}
	var names []string
	for _, link := range all {
		// A port that the user added is only unplugged.
		if link.Attrs().MasterIndex == all[bridge].Attrs().Index && strings.HasPrefix(link.Attrs().Name, c.bridge()+"v") {
			names = append(names, link.Attrs().Name)
		}
	}
	return append(names, c.bridge()), nil
}

func deleteLink(name string) error {
	link, err := netlink.LinkByName(name)
	if err == nil {
		err = netlink.LinkDel(link)
	}
	if errors.As(err, &netlink.LinkNotFoundError{}) || errors.Is(err, unix.ENODEV) {
		return nil
	}
	return err
}

// hostResolvers are the host's DNS servers that a machine can reach, which those on loopback are not.
func hostResolvers() []netip.Addr {
	var resolvers []netip.Addr
	for _, path := range []string{"/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"} {
		config, err := dns.ClientConfigFromFile(path)
		if err != nil {
			continue
		}
		for _, server := range config.Servers {
			if address, err := netip.ParseAddr(server); err == nil && address.Is4() && !address.IsLoopback() && !slices.Contains(resolvers, address) {
				resolvers = append(resolvers, address)
			}
		}
	}
	return resolvers
}
