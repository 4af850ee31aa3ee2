package openstack

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// staged is the user data of the two machines that fetch from Glance, and the token that is in both.
type staged struct{ service, bootstrap, token string }

// needsBootstrap is false once the machine exists, whatever OpenTofu has recorded: it may be at work.
func (l *layout) needsBootstrap() bool { return !l.BootstrapGone && !l.hasServer(l.bootstrap.Name) }

// needsStaging is true after the install too, when the service machine has to be made again.
func (l *layout) needsStaging() bool {
	return l.needsBootstrap() || !l.settings.UserManaged() && !l.hasServer(l.service.Name)
}

// stage puts in Glance what is too large for user data. Everything that it makes goes with the bootstrap machine.
func (l *layout) stage(ctx context.Context, log logrus.FieldLogger) (s staged, err error) {
	log.Info("Staging the release in Glance...")
	var release api.StagedRelease
	if release.CA, err = l.cloud.GlanceCA(ctx); err != nil {
		return s, err
	}
	if s.token, err = l.newFetchToken(ctx); err != nil {
		return s, err
	}
	release.Header = api.Header{Name: "X-Auth-Token", Value: s.token}

	agent, _ := l.Release.Manifest().Component(api.AgentComponent) // opening it says if it is missing
	release.AgentURL, err = l.stageContent(ctx, api.AgentComponent, agent.SHA256, func() (io.ReadCloser, error) { return l.Release.Open(api.AgentComponent) })
	if err != nil {
		return s, err
	}
	if s.service, err = l.serviceUserData(ctx, release, agent.SHA256); err != nil || !l.needsBootstrap() {
		return s, err
	}
	s.bootstrap, err = l.bootstrapUserData(ctx, release)
	return s, err
}

// newFetchToken keeps the token in Glance, since only who has a token can revoke it, and destroy has nothing but metadata.json.
func (l *layout) newFetchToken(ctx context.Context) (string, error) {
	token, err := l.cloud.NewToken(ctx)
	if err != nil {
		return "", err
	}
	_, err = l.cloud.Upload(ctx, l.name("token"), "raw", l.mark(owned.BootstrapTag, owned.TokenTag), strings.NewReader(token))
	return token, err
}

// stageContent returns a URL. The digest in an image's name tells a resumed run what it need not send again.
func (l *layout) stageContent(ctx context.Context, name, sha256 string, open func() (io.ReadCloser, error)) (string, error) {
	name = l.name(fmt.Sprintf("%s-%.12s", name, sha256))
	if id := l.uploaded(name); id != "" {
		return l.cloud.ImageURL(id), nil
	}
	content, err := open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	id, err := l.cloud.Upload(ctx, name, "raw", l.mark(owned.BootstrapTag), content)
	return l.cloud.ImageURL(id), err
}

func (l *layout) stageFile(ctx context.Context, file platform.Upload) (string, error) {
	return l.stageContent(ctx, file.Name, file.SHA256, func() (io.ReadCloser, error) { return os.Open(file.Path) })
}

func (l *layout) bootstrapUserData(ctx context.Context, release api.StagedRelease) (string, error) {
	uploads, err := l.Uploads()
	if err != nil {
		return "", err
	}
	stub := ignition.Staged{ConfigSHA256: uploads.Config.SHA256, StagedRelease: release}
	if stub.ConfigURL, err = l.stageFile(ctx, uploads.Config); err != nil {
		return "", err
	}
	if stub.BundleURL, err = l.stageFile(ctx, uploads.Bundle); err != nil {
		return "", err
	}
	text, err := ignition.Stub(stub)
	return string(text), err
}

func (l *layout) serviceUserData(ctx context.Context, release api.StagedRelease, agentSHA256 string) (string, error) {
	reader, err := l.Keys.Authorities[pki.APIClients].Issue(pki.Leaf{Name: api.GatewayUser, Client: true, Lifetime: pki.TenYears}, time.Now())
	if err != nil {
		return "", err
	}
	gateway := api.GatewayConfig{
		Domain: l.Config.ClusterDomain(), Address: l.service.address, ResolvConf: "/etc/resolv.conf", FollowNodes: l.network(),
		KnownHosts: knownHost(ctx, release.AgentURL),
	}
	for _, s := range append(l.masters(), l.bootstrap) {
		if s.address.IsValid() {
			gateway.Machines = append(gateway.Machines, api.GatewayMachine{Machine: api.Machine{Name: s.Name, Pool: s.Pool}, Address: s.address})
		}
	}
	text, err := ignition.Service(ignition.ServiceMachine{
		Gateway: gateway, Reader: reader, APICA: l.Keys.Authorities[pki.APIServing].Cert,
		Release: release, AgentSHA256: agentSHA256, SSHKeys: l.Config.SSHKeys(),
	})
	return string(text), err
}

// knownHost looks up Glance's name for the machines, as the cloud's own DNS may forward nothing.
func knownHost(ctx context.Context, address string) []api.KnownHost {
	parsed, err := url.Parse(address)
	if err != nil || net.ParseIP(parsed.Hostname()) != nil {
		return nil
	}
	// Behind a proxy this host may not resolve it either.
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", parsed.Hostname())
	if err != nil {
		return nil
	}
	for n := range addresses {
		addresses[n] = addresses[n].Unmap()
	}
	return []api.KnownHost{{Name: parsed.Hostname(), Addresses: addresses}}
}
