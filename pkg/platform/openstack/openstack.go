// Package openstack puts a cluster on an OpenStack cloud. It needs Keystone, Nova, Neutron and
// Glance alone: a service machine of the cluster's own serves its DNS names and balances its ports.
package openstack

import (
	"context"
	"net/netip"
	"sync"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// defaultImage is Flatcar's stable channel.
const defaultImage = "https://stable.release.flatcar-linux.net/amd64-usr/current/flatcar_production_openstack_image.img"

// Platform is the platform "openstack".
type Platform struct {
	log logrus.FieldLogger

	mutex sync.Mutex
	// clouds saves each round of a destroy from signing in again.
	clouds map[cloud.Location]*cloud.Cloud
}

var (
	_ platform.Provisioner     = (*Platform)(nil)
	_ platform.MachineManager  = (*Platform)(nil)
	_ platform.Specifier       = (*Platform)(nil)
	_ platform.Planner         = (*Platform)(nil)
	_ platform.Finder          = (*Platform)(nil)
	_ platform.Interviewer     = (*Platform)(nil)
	_ platform.GatewayReplacer = (*Platform)(nil)
)

// New returns the platform. It reads and calls nothing yet.
func New(log logrus.FieldLogger) *Platform {
	return &Platform{log: log, clouds: map[cloud.Location]*cloud.Cloud{}}
}

// Name implements platform.Platform.
func (*Platform) Name() string { return "openstack" }

// Site implements platform.Platform. It needs no credentials.
func (*Platform) Site(_ context.Context, config *installconfig.Config, _ api.Site) (api.Site, error) {
	return api.Site{MachineNetwork: []netip.Prefix{config.Networking.MachineNetwork[0].CIDR}, StagesRelease: true, Instance: instance}, nil
}

// Describe implements platform.Provisioner.
func (*Platform) Describe(config *installconfig.Config, metadata *api.Metadata) {
	describe(cloud.Location{Name: config.Platform.OpenStack.Cloud, Region: config.Platform.OpenStack.Region}, metadata)
}

// describe records OS_CLOUD and the default region too, so that a destroy from another shell looks in the same place.
func describe(at cloud.Location, metadata *api.Metadata) {
	at = at.Complete()
	metadata.OpenStack = &api.OpenStackMetadata{Cloud: at.Name, Region: at.Region, Identifier: map[string]string{owned.ClusterKey: metadata.InfraID}}
}

func (p *Platform) open(ctx context.Context, metadata *api.OpenStackMetadata) (*cloud.Cloud, error) {
	at := cloud.Location{Name: metadata.Cloud, Region: metadata.Region}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.clouds[at] == nil {
		c, err := cloud.Open(ctx, at)
		if err != nil {
			return nil, err
		}
		p.clouds[at] = c
	}
	return p.clouds[at], nil
}
