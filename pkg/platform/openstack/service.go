package openstack

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// serviceTimeout is for a new service machine to boot and fetch its agent.
const serviceTimeout = 15 * time.Minute

// GatewayName implements platform.GatewayReplacer.
func (*Platform) GatewayName(cluster platform.Cluster) string {
	if cluster.Config.Platform.OpenStack.UserManaged() {
		return ""
	}
	return cluster.Metadata.InfraID + "-" + string(serviceRole)
}

// serviceAddress is zero where the user brings the balancer.
func (l *layout) serviceAddress() netip.Addr {
	if l.settings.UserManaged() {
		return netip.Addr{}
	}
	return l.service.address
}

// agentTag is on a service machine that has the agent of Release.
func (l *layout) agentTag() string {
	agent, _ := l.Release.Manifest().Component(api.AgentComponent)
	return fmt.Sprintf("%s=%.16s", owned.AgentKey, agent.SHA256)
}

// signerTag is on a service machine whose certificate is of the current CA of the API's clients.
func (l *layout) signerTag() string {
	return fmt.Sprintf("%s=%.8x", owned.SignerKey, sha256.Sum256(l.Keys.Authorities[pki.APIClients].Cert))
}

// serviceLacks names what the service machine can get only by being replaced, if it needs that now.
func (l *layout) serviceLacks() string {
	lacks := func(tag string) bool { return !l.existing.With(tag).Has(owned.Server, l.service.Name) }
	// l.existing is from before the apply, so it has no service machine that this run made.
	switch {
	case !l.hasServer(l.service.Name):
	case l.ReplaceGateway:
		return "server"
	case l.Upgrading && lacks(l.agentTag()):
		return "agent"
	case l.Keys.Rotation != 0 && lacks(l.signerTag()):
		return "certificate"
	}
	return ""
}

// finishService replaces a running cluster's service machine if an upgrade or a rotation needs it. After that, or after
// a lost one was made again, it waits for the API and removes what was staged, also by a run that was cut short.
func (p *Platform) finishService(ctx context.Context, l *layout, address string) error {
	if l.serviceLacks() != "" {
		if err := p.replaceService(ctx, l); err != nil {
			return fmt.Errorf("replacing the service machine: %w", err)
		}
	}
	staged := func(item owned.Item) bool { return item.Kind == owned.Image && item.Mark.Has(owned.BootstrapTag) }
	// What is staged beside a bootstrap machine goes with it.
	hasBootstrap := l.hasServer(l.bootstrap.Name)
	if l.hasServer(l.service.Name) && (hasBootstrap || !slices.ContainsFunc(l.existing, staged)) {
		return nil
	}
	p.log.Infof("Waiting up to %s for the API to answer through the service machine...", serviceTimeout)
	if err := l.waitForAPI(ctx, address); err != nil || hasBootstrap {
		return err
	}
	return l.remove(ctx, p.log, staged)
}

// replaceService keeps the port, and with it both addresses. A run that ends halfway leaves a lost service machine, which the next one makes.
func (p *Platform) replaceService(ctx context.Context, l *layout) error {
	release, err := l.stage(ctx, p.log)
	if err != nil {
		return err
	}
	p.log.Warnf("Replacing the service machine, for its new %s. Until the new one is up, the API, *.apps and the nodes' DNS are away", l.serviceLacks())
	err = l.remove(ctx, p.log, func(item owned.Item) bool {
		return item.Name == l.service.Name && (item.Kind == owned.Server || item.Kind == owned.Volume)
	})
	if err == nil {
		_, err = p.apply(ctx, l, release)
	}
	return err
}

// waitForAPI takes any answer from a server that has the API's certificate.
func (l *layout) waitForAPI(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, serviceTimeout, fmt.Errorf("timed out after %s", serviceTimeout))
	defer cancel()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(l.Keys.Authorities[pki.APIServing].Cert)
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "api." + l.Config.ClusterDomain()},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+net.JoinHostPort(address, strconv.Itoa(api.APIPort))+"/readyz", nil)
	if err != nil {
		return err
	}
	for {
		response, err := client.Do(request)
		if err == nil {
			return response.Body.Close()
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while the API did not answer (%w); read the console log of the server %s, and if it has failed, delete it and run the command again",
				context.Cause(ctx), err, l.service.Name)
		case <-time.After(time.Second):
		}
	}
}
