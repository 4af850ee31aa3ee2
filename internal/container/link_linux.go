package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Connect gives the network namespace of a process its eth0, and the host the other end,
// which attrs describes. The pair of links ends with that namespace.
func Connect(pid int, attrs netlink.LinkAttrs, mac net.HardwareAddr, address *netlink.Addr, router netip.Addr) error {
	veth := netlink.NewVeth(attrs)
	veth.PeerName, veth.PeerHardwareAddr, veth.PeerNamespace = "eth0", mac, netlink.NsPid(pid)
	if err := netlink.LinkAdd(veth); err != nil {
		return fmt.Errorf("making the link %s: %w", attrs.Name, err)
	}

	namespace, err := netns.GetFromPid(pid)
	if err != nil {
		return err
	}
	defer namespace.Close()
	inside, err := netlink.NewHandleAt(namespace, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer inside.Close()
	eth0, err := inside.LinkByName("eth0")
	if err != nil {
		return err
	}
	return errors.Join(
		inside.AddrAdd(eth0, address),
		inside.LinkSetUp(eth0),
		inside.RouteAdd(&netlink.Route{LinkIndex: eth0.Attrs().Index, Gw: router.AsSlice(), Flags: unix.RTNH_F_ONLINK}),
	)
}

// InNetwork calls work in the machine's network namespace. The sockets that work opens and the programs that it
// runs are there too, but not its goroutines.
func (m Machine) InNetwork(ctx context.Context, work func() error) error {
	state, err := m.state(ctx)
	if err != nil {
		return err
	}
	inside, err := netns.GetFromPid(state.Pid)
	if err != nil {
		return fmt.Errorf("finding the network of %s: %w", m.Name, err)
	}
	defer inside.Close()
	runtime.LockOSThread()
	outside, err := netns.Get()
	if err != nil {
		runtime.UnlockOSThread()
		return err
	}
	defer outside.Close()
	if err = netns.Set(inside); err == nil {
		err = work()
	}
	// A thread that cannot return stays locked, so that no other goroutine gets it.
	if stuck := netns.Set(outside); stuck != nil {
		return errors.Join(err, stuck)
	}
	runtime.UnlockOSThread()
	return err
}
