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

	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// rereadEvery is how soon a gateway learns of a change to the machines in its config.
const rereadEvery = time.Second

// Run serves until ctx ends or a server fails. It follows nodes if that is set, and otherwise the machines that reread lists.
func Run(ctx context.Context, log logrus.FieldLogger, config api.GatewayConfig, nodes NodeWatcher, reread func() (api.GatewayConfig, error)) error {
	group, ctx := errgroup.WithContext(ctx)
	serve := func(port uint16, serve func(net.Listener) error) {
		group.Go(func() error {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(config.Address, port).String())
			if err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { _ = listener.Close() })
			return serve(listener)
		})
	}

	g := newGateway(log, config)
	group.Go(func() error {
		conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", netip.AddrPortFrom(config.Address, 53).String())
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

	for _, b := range []*balancer{g.api, g.configs, g.http, g.https, g.journal} {
		serve(b.port, func(l net.Listener) error { return b.serve(ctx, l) })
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
	api, configs, http, https, journal *balancer
}

func newGateway(log logrus.FieldLogger, config api.GatewayConfig) gateway {
	// A health check sends no secret, and clients verify the servers themselves, end to end.
	unverified := &tls.Config{InsecureSkipVerify: true}
	return gateway{
		names:   newResolver(config),
		api:     newBalancer(log, api.APIPort, probe.NewEndpoint(api.APIPort, "/readyz", unverified).Check),
		configs: newBalancer(log, api.ConfigPort, probe.NewEndpoint(api.ConfigPort, "/healthz", unverified).Check),
		http:    newBalancer(log, 80, accepts(80)),
		https:   newBalancer(log, 443, accepts(443)),
		// With one backend a check would gain nothing, and it would start the server.
		journal: newBalancer(log, api.JournalPort, func(context.Context, netip.Addr) error { return nil }),
	}
}

func (g gateway) set(ctx context.Context, r routes) {
	g.names.set(r.named)
	g.api.set(ctx, r.masters)
	g.configs.set(ctx, r.configServers)
	g.http.set(ctx, r.ingress)
	g.https.set(ctx, r.ingress)
	g.journal.set(ctx, r.bootstrap)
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

// accepts is the health check of a port that any ingress controller may serve.
func accepts(port uint16) healthCheck {
	return func(ctx context.Context, address netip.Addr) error {
		conn, err := (&net.Dialer{Timeout: probe.Timeout}).DialContext(ctx, "tcp", netip.AddrPortFrom(address, port).String())
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
