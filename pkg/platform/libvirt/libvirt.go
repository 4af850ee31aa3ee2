// Package libvirt puts a cluster on virtual machines. The cluster's network answers for api-int
// with the address of each master, and a gateway balances for the clients outside.
package libvirt

import (
	"cmp"
	"context"
	"net/netip"
	"sync"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
	"github.com/installer/installer/pkg/platform/libvirt/internal/provider"
	"github.com/installer/installer/pkg/release"
)

const (
	name       = "libvirt"
	defaultURI = "qemu:///system"
)

// Platform is the platform "libvirt".
type Platform struct {
	log logrus.FieldLogger

	mutex   sync.Mutex
	daemons map[string]*daemon.Daemon
}

var (
	_ platform.Provisioner     = (*Platform)(nil)
	_ platform.Specifier       = (*Platform)(nil)
	_ platform.Planner         = (*Platform)(nil)
	_ platform.Finder          = (*Platform)(nil)
	_ platform.Interviewer     = (*Platform)(nil)
	_ platform.GatewayReplacer = (*Platform)(nil)
)

// New returns the platform. It reads and calls nothing yet.
func New(log logrus.FieldLogger) *Platform {
	return &Platform{log: log, daemons: map[string]*daemon.Daemon{}}
}

// ServeProvider is all the work of a process that was started as this platform's Terraform provider.
func ServeProvider(ctx context.Context) error {
	return provider.Serve(ctx, release.OwnProviderAddress(name))
}

// Name implements platform.Platform.
func (*Platform) Name() string { return name }

// Site implements platform.Platform. It needs no daemon.
func (*Platform) Site(_ context.Context, config *installconfig.Config, earlier api.Site) (api.Site, error) {
	network := config.Networking.MachineNetwork[0].CIDR
	site := api.Site{MachineNetwork: []netip.Prefix{network}, APIAddress: api.Host(network, firstNodeIndex), StagesRelease: true, FixedKernel: true}
	if !earlier.APIAddress.IsValid() || hasGateway(earlier) {
		site.Choices = withGateway
	}
	return site, nil
}

// Describe implements platform.Provisioner.
func (*Platform) Describe(config *installconfig.Config, metadata *api.Metadata) {
	metadata.Libvirt = &api.LibvirtMetadata{URI: config.Platform.Libvirt.URI}
}

func (p *Platform) daemon(uri string) (*daemon.Daemon, error) {
	uri = cmp.Or(uri, defaultURI)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.daemons[uri] == nil {
		d, err := daemon.At(uri)
		if err != nil {
			return nil, err
		}
		p.daemons[uri] = d
	}
	return p.daemons[uri], nil
}
