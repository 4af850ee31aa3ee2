package rehearsal

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"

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
		netlink.AddrReplace(nil, &netlink.Addr{LinkIndex: loopback, IPNet: single(Prober)}),
		// A backend answers from its balancer's address.
		os.WriteFile("/proc/sys/net/ipv4/conf/all/rp_filter", []byte("0"), 0),
		os.WriteFile("/proc/sys/net/ipv4/conf/default/rp_filter", []byte("0"), 0),
	)
}

func single(address netip.Addr) *net.IPNet { return netlink.NewIPNet(address.AsSlice()) }

// links numbers the host's links. One may outlive its rehearsal by minutes, while its machine's sockets time out.
var links atomic.Int32

func newLink() netlink.LinkAttrs {
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MTU, attrs.Flags = fmt.Sprintf("machine%d", links.Add(1)), 1500, net.FlagUp
	return attrs
}

// connect gives each interface of a machine a link of its own to the host.
func connect(pid int, m Machine) error {
	first, address := newLink(), cmp.Or(m.Outer, m.Address)
	if err := container.Connect(pid, first, nil, &netlink.Addr{IPNet: single(address)}, Outside); err != nil {
		return err
	}
	if err := routeTo(first.Name, address); err != nil || !m.Outer.IsValid() {
		return err
	}
	second := netlink.NewVeth(newLink())
	second.PeerName, second.PeerNamespace = "eth1", netlink.NsPid(pid)
	if err := netlink.LinkAdd(second); err != nil {
		return err
	}
	setUp := fmt.Sprintf("ip address add %s/32 dev eth1 && ip link set eth1 up && ip route add %s via %s dev eth1 onlink src %[1]s", m.Address, m.Subnet, Outside)
	if output, err := exec.Command("nsenter", "--net", "--target", strconv.Itoa(pid), "sh", "-c", setUp).CombinedOutput(); err != nil {
		return fmt.Errorf("setting up eth1: %w: %s", err, output)
	}
	return routeTo(second.Name, m.Address)
}

func routeTo(name string, address netip.Addr) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	return errors.Join(
		netlink.RouteReplace(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: single(address), Src: Outside.AsSlice(), Scope: netlink.SCOPE_LINK}),
		routeMarked(link, address),
	)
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
	// The host needs some route before it marks its own packets.
	for _, p := range cloud.Passthroughs {
		errs = append(errs, netlink.RouteReplace(&netlink.Route{LinkIndex: loopback, Dst: single(p.Address), Src: Outside.AsSlice(), Scope: netlink.SCOPE_LINK}))
	}
	return errors.Join(errs...)
}
