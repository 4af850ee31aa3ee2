package live

import (
	"context"
	"net"
	"net/netip"
	"time"
)

// masterTimeout is how long one master gets to accept a connection while there are others to try.
const masterTimeout = 700 * time.Millisecond

// FallBackOn has new connections go to one of these masters when the kubeconfig's server is down.
func (c *Cluster) FallBackOn(masters []netip.Addr) { c.masters.Store(&masters) }

func (c *Cluster) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}
	masters := c.masters.Load()
	server, err := netip.ParseAddrPort(address)
	if masters == nil || err != nil {
		return dialer.DialContext(ctx, network, address)
	}
	quick := dialer
	quick.Timeout = masterTimeout
	for _, master := range append([]netip.Addr{server.Addr()}, *masters...) {
		if conn, err := quick.DialContext(ctx, network, netip.AddrPortFrom(master, server.Port()).String()); err == nil {
			return conn, nil
		}
	}
	return dialer.DialContext(ctx, network, address)
}
