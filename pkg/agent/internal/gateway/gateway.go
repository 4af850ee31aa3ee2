// Package gateway stands in front of a cluster where no cloud does: it serves
// the cluster's DNS names, balances its ports and may host its release.
package gateway

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/miekg/dns"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/agent/internal/balancer"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// rereadEvery is how soon a gateway learns of a change to the machines in its config.
const rereadEvery = time.Second

// Run serves on address until ctx ends or a server fails. It follows nodes if that is set, and otherwise the machines that reread lists.
func Run(ctx context.Context, log logrus.FieldLogger, address netip.Addr, config api.GatewayConfig, nodes NodeWatcher, reread func() (api.GatewayConfig, error)) error {
	group, ctx := errgroup.WithContext(ctx)
	serve := func(port uint16, serve func(net.Listener) error) {
		group.Go(func() error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, port).String())
			if err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { _ = listener.Close() })
			return serve(listener)
		})
	}

	g := newGateway(log, config)
	group.Go(func() error {
		conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", netip.AddrPortFrom(address, 53).String())
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		return dns.ActivateAndServe(nil, conn, g.names)
	})
	serve(53, func(l net.Listener) error { return dns.ActivateAndServe(l, nil, g.names) })

	if config.ReleaseDir != "" {
		release := &http.Server{Handler: http.FileServer(http.Dir(config.ReleaseDir)), ReadHeaderTimeout: 10 * time.Second}
		serve(api.ReleasePort, release.Serve)
	}

	for _, b := range []*balancer.Balancer{g.api, g.configs, g.http, g.https, g.journal} {
		serve(b.Port, func(l net.Listener) error { return b.Serve(ctx, l) })
	}
	if nodes == nil {
		group.Go(func() error {
			return loop.Keep(ctx, log, "Reading the machines", rereadEvery, nil, func(ctx context.Context) error {
				config, err := reread()
				if err == nil {
					g.set(ctx, fixedRoutes(config))
				}
				return err
			})
		})
	} else {
		group.Go(func() error { return g.follow(ctx, config, nodes) })
	}
	return group.Wait()
}

type gateway struct {
	names                              *resolver
	api, configs, http, https, journal *balancer.Balancer
}

func newGateway(log logrus.FieldLogger, config api.GatewayConfig) gateway {
	// A health check sends no secret, and clients verify the servers themselves, end to end.
	unverified := &tls.Config{InsecureSkipVerify: true}
	checked := func(port uint16, check balancer.Check) *balancer.Balancer {
		return &balancer.Balancer{Log: log, Port: port, Check: check, Interval: 500 * time.Millisecond}
	}
	return gateway{
		names:   newResolver(config),
		api:     checked(api.APIPort, probe.NewEndpoint(api.APIPort, "/readyz", unverified).CheckHost),
		configs: checked(api.ConfigPort, probe.NewEndpoint(api.ConfigPort, "/healthz", unverified).CheckHost),
		http:    checked(80, balancer.Accepts(80)),
		https:   checked(443, balancer.Accepts(443)),
		// Regular checks would start a server that otherwise runs only once it is asked.
		journal: &balancer.Balancer{Log: log, Port: api.JournalPort, Check: balancer.Accepts(api.JournalPort)},
	}
}

func (g gateway) set(ctx context.Context, r routes) {
	g.names.set(r.named)
	g.api.Set(ctx, backends(r.masters, 0))
	g.configs.Set(ctx, backends(r.configServers, 0))
	g.http.Set(ctx, backends(r.ingress, 0))
	g.https.Set(ctx, backends(r.ingress, 0))
	g.journal.Set(ctx, append(backends(r.bootstrap, 0), backends(r.masters, 1)...))
}

func backends(machines []api.GatewayMachine, rank int) (list []balancer.Backend) {
	for _, m := range machines {
		list = append(list, balancer.Backend{Name: m.Name, Host: m.Address.String(), Rank: rank})
	}
	return list
}

// follow starts from the config's machines, since the API is reached through them.
func (g gateway) follow(ctx context.Context, config api.GatewayConfig, watch NodeWatcher) error {
	g.set(ctx, nodeRoutes(config, nil))
	changed := make(chan struct{}, 1)
	nodes, err := watch(ctx, changed)
	if err != nil {
		return err
	}
	for {
		g.set(ctx, nodeRoutes(config, nodes.List()))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		}
	}
}
