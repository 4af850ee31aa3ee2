// Package gateway stands in front of a cluster where no cloud does: it serves
// the cluster's DNS names, balances its ports and hosts its release.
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

	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// Run serves until ctx ends or a server fails.
func Run(ctx context.Context, log logrus.FieldLogger, config api.GatewayConfig) error {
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

	names := newResolver(config)
	group.Go(func() error {
		conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", netip.AddrPortFrom(config.Address, 53).String())
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		return dns.ActivateAndServe(nil, conn, names)
	})
	serve(53, func(l net.Listener) error { return dns.ActivateAndServe(l, nil, names) })

	release := &http.Server{Handler: http.FileServer(http.Dir(config.ReleaseDir)), ReadHeaderTimeout: 10 * time.Second}
	serve(api.ReleasePort, release.Serve)

	for _, b := range balancers(log, config.Machines) {
		serve(b.port, func(l net.Listener) error { return b.serve(ctx, l) })
	}
	return group.Wait()
}

func balancers(log logrus.FieldLogger, machines []api.GatewayMachine) []*balancer {
	var masters, configServers, nodes []api.GatewayMachine
	for _, m := range machines {
		switch m.Pool {
		case api.BootstrapPool:
			configServers = append(configServers, m)
		case api.MasterPool:
			masters, configServers, nodes = append(masters, m), append(configServers, m), append(nodes, m)
		default:
			nodes = append(nodes, m)
		}
	}
	// A health check sends no secret, and clients verify the servers themselves, end to end.
	unverified := &tls.Config{InsecureSkipVerify: true}
	return []*balancer{
		newBalancer(log, api.APIPort, masters, probe.NewEndpoint(api.APIPort, "/readyz", unverified).Check),
		newBalancer(log, api.ConfigPort, configServers, probe.NewEndpoint(api.ConfigPort, "/healthz", unverified).Check),
		newBalancer(log, 80, nodes, accepts(80)),
		newBalancer(log, 443, nodes, accepts(443)),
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
