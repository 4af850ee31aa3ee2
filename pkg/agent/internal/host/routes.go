package host

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const (
	loopbackLink = 1
	// ownRoute is the protocol and the metric of our routes, so that they stand beside those of a cloud's guest agent.
	ownRoute = 79
)

// SetLocalRoutes has this machine accept packets for these addresses, and no longer for those of earlier calls.
func SetLocalRoutes(addresses []netip.Addr) error {
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Table: unix.RT_TABLE_LOCAL, Protocol: ownRoute}, netlink.RT_FILTER_TABLE|netlink.RT_FILTER_PROTOCOL)
	errs := []error{err}
	for _, route := range routes {
		if !slices.ContainsFunc(addresses, func(a netip.Addr) bool { return route.Dst.IP.Equal(a.AsSlice()) }) {
			errs = append(errs, netlink.RouteDel(&route))
		}
	}
	for _, address := range addresses {
		errs = append(errs, netlink.RouteReplace(&netlink.Route{
			Table: unix.RT_TABLE_LOCAL, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST, Protocol: ownRoute, Priority: ownRoute,
			LinkIndex: loopbackLink, Dst: netlink.NewIPNet(address.Unmap().AsSlice()),
		}))
	}
	return errors.Join(errs...)
}
