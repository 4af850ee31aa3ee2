package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"time"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
)

// A passthrough balancer leaves its own address on the packets that it hands to a backend.
// The backend must take that address for its own, and from then on reaches only itself there.

// acceptBalanced keeps the balancers' addresses local until ctx ends. Fedora CoreOS has no guest agent that would.
func (m machine) acceptBalanced(ctx context.Context) error {
	if !m.config.Passthrough {
		return nil
	}
	_ = loop.Keep(ctx, m.log, "Accepting the balancers' traffic", 10*time.Second, nil, func(ctx context.Context) error {
		addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", m.config.BalancedName()+".")
		if missing, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !missing.IsNotFound) {
			return err
		}
		return host.SetLocalRoutes(addresses)
	}) // ends only with ctx
	return nil
}

// directDialer dials the other masters in place of api-int. It is nil on a machine that can use the balancer.
func (m machine) directDialer() func(context.Context, string, string) (net.Conn, error) {
	if !m.config.Passthrough || m.config.Pool != api.MasterPool && m.config.Pool != api.BootstrapPool {
		return nil
	}
	dialer := net.Dialer{
		Timeout:         3 * time.Second,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 5},
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		err = errors.New("no other master is known yet")
		for _, peer := range m.peers() {
			var conn net.Conn
			if conn, err = dialer.DialContext(ctx, network, net.JoinHostPort(peer, port)); err == nil {
				return conn, nil
			}
		}
		return nil, err
	}
}

// peers are the other masters in random order, and last the machine that served this one's config.
func (m machine) peers() (addresses []string) {
	masters, _ := members.Load(membersFile) // a new machine has none
	for _, n := range rand.Perm(len(masters)) {
		if masters[n].Address != m.self.Address {
			addresses = append(addresses, masters[n].Address.String())
		}
	}
	if server, err := os.ReadFile(api.BootstrapAddressFile); err == nil {
		addresses = append(addresses, string(server))
	}
	return addresses
}
