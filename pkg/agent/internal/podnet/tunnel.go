package podnet

import (
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/pkg/api"
)

const (
	tunnelName    = "cluster-vxlan"
	vxlanOverhead = 50
)

// tunnelMAC follows from the node's address, so nodes have nothing to tell each other.
func tunnelMAC(node netip.Addr) net.HardwareAddr {
	return append(net.HardwareAddr{0x0e, 0x00}, node.AsSlice()...)
}

// openTunnel makes this node's end of the mesh. Its address is the first of the
// node's pod subnet, which is never given to a pod.
func openTunnel(address netip.Addr, subnet netip.Prefix, mtu int) (netlink.Link, error) {
	uplink, err := linkWith(address)
	if err != nil {
		return nil, err
	}
	if mtu == 0 {
		mtu = uplink.Attrs().MTU - vxlanOverhead
	}
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MTU, attrs.HardwareAddr = tunnelName, mtu, tunnelMAC(address)
	err = netlink.LinkAdd(&netlink.Vxlan{
		LinkAttrs: attrs, VxlanId: 1, VtepDevIndex: uplink.Attrs().Index, SrcAddr: address.AsSlice(), Port: api.VXLANPort,
	})
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, fmt.Errorf("making the VXLAN link: %w", err)
	}
	tunnel, err := netlink.LinkByName(tunnelName)
	if err != nil {
		return nil, err
	}
	earlier, err := netlink.AddrList(tunnel, netlink.FAMILY_V4)
	for _, a := range earlier {
		if !a.IP.Equal(subnet.Addr().AsSlice()) {
			err = errors.Join(err, netlink.AddrDel(tunnel, &a))
		}
	}
	if err != nil {
		return nil, err
	}
	if err := netlink.AddrReplace(tunnel, &netlink.Addr{IPNet: netlink.NewIPNet(subnet.Addr().AsSlice())}); err != nil {
		return nil, err
	}
	return tunnel, netlink.LinkSetUp(tunnel)
}

func linkWith(address netip.Addr) (netlink.Link, error) {
	all, err := netlink.AddrList(nil, netlink.FAMILY_V4)
	if err != nil {
		return nil, err
	}
	for _, a := range all {
		if a.IP.Equal(address.AsSlice()) {
			return netlink.LinkByIndex(a.LinkIndex)
		}
	}
	return nil, fmt.Errorf("no link has the address %s", address)
}

// connect routes each peer's subnet through the tunnel, and no other.
func connect(tunnel netlink.Link, peers mesh) error {
	index := tunnel.Attrs().Index
	wanted := map[string]bool{} // the peers' tunnel addresses and MAC addresses
	var errs []error
	for subnet, address := range peers {
		gateway, mac := net.IP(subnet.Addr().AsSlice()), tunnelMAC(address)
		wanted[gateway.String()], wanted[mac.String()] = true, true
		errs = append(errs,
			netlink.NeighSet(&netlink.Neigh{LinkIndex: index, State: netlink.NUD_PERMANENT, IP: gateway, HardwareAddr: mac}),
			netlink.NeighSet(&netlink.Neigh{
				LinkIndex: index, State: netlink.NUD_PERMANENT, Family: unix.AF_BRIDGE, Flags: netlink.NTF_SELF, IP: address.AsSlice(), HardwareAddr: mac,
			}),
			netlink.RouteReplace(&netlink.Route{
				LinkIndex: index, Dst: &net.IPNet{IP: gateway, Mask: net.CIDRMask(subnet.Bits(), 32)}, Gw: gateway, Flags: int(netlink.FLAG_ONLINK),
			}),
		)
	}

	routes, err := netlink.RouteList(tunnel, netlink.FAMILY_V4)
	errs = append(errs, err)
	for _, route := range routes {
		if !wanted[route.Gw.String()] {
			errs = append(errs, netlink.RouteDel(&route))
		}
	}
	for _, family := range []int{unix.AF_INET, unix.AF_BRIDGE} {
		neighbours, err := netlink.NeighList(index, family)
		errs = append(errs, err)
		for _, n := range neighbours {
			if n.State&netlink.NUD_PERMANENT != 0 && !wanted[n.HardwareAddr.String()] {
				errs = append(errs, netlink.NeighDel(&n))
			}
		}
	}
	return errors.Join(errs...)
}
