package rehearsal

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/internal/container"
)

// The host routes between all machines, even those of one subnet, so that its firewall sees every packet.

const (
	loopback = 1
	// ours marks the routes that setRoutes keeps.
	ours = unix.RTPROT_STATIC
)

func openNetwork() error {
	return errors.Join(
		os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0),
		netlink.AddrReplace(nil, &netlink.Addr{LinkIndex: loopback, IPNet: single(Resolver)}),
	)
}

func single(address netip.Addr) *net.IPNet { return netlink.NewIPNet(address.AsSlice()) }

// connect gives a machine a link of its own to the host.
func connect(pid int, name string, address netip.Addr) error {
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MTU, attrs.Flags = name, 1500, net.FlagUp
	if err := container.Connect(pid, attrs, nil, &netlink.Addr{IPNet: single(address)}, Outside); err != nil {
		return err
	}
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	return netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: single(address), Src: Outside.AsSlice(), Scope: netlink.SCOPE_LINK})
}

// setRoutes makes the addresses that no machine has the host's own. The firewall sends the public ones on.
func setRoutes(cloud Cloud) error {
	var wanted []netip.Addr
	for _, b := range cloud.Balancers {
		wanted = append(wanted, b.Address)
	}
	for _, i := range cloud.interfaces() {
		wanted = append(wanted, i.Public)
	}
	wanted = slices.DeleteFunc(append(wanted, cloud.VPN), func(a netip.Addr) bool { return !a.IsValid() })

	filter := &netlink.Route{Table: unix.RT_TABLE_LOCAL, Protocol: ours}
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, filter, netlink.RT_FILTER_TABLE|netlink.RT_FILTER_PROTOCOL)
	errs := []error{err}
	for _, route := range routes {
		if !slices.ContainsFunc(wanted, func(a netip.Addr) bool { return route.Dst.IP.Equal(a.AsSlice()) }) {
			errs = append(errs, netlink.RouteDel(&route))
		}
	}
	for _, address := range wanted {
		errs = append(errs, netlink.RouteReplace(&netlink.Route{
			Table: unix.RT_TABLE_LOCAL, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST, Protocol: ours,
			LinkIndex: loopback, Dst: single(address), Src: Outside.AsSlice(),
		}))
	}
	return errors.Join(errs...)
}
