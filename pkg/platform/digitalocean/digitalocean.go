// Package digitalocean is the platform of DigitalOcean. It keeps no state: each run lists what has the cluster's marks, and makes the rest.
package digitalocean

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
	"github.com/installer/installer/pkg/platform/internal/pause"
)

// Platform makes clusters in the account that the user's token belongs to.
type Platform struct {
	log  logrus.FieldLogger
	open func() (account.Account, error)
}

var (
	_ platform.Provisioner = (*Platform)(nil)
	_ platform.Finder      = (*Platform)(nil)
)

// New returns the platform.
func New(log logrus.FieldLogger) *Platform {
	return &Platform{log: log, open: sync.OnceValues(func() (account.Account, error) { return account.Open(log) })}
}

// Name implements platform.Platform.
func (*Platform) Name() string { return "digitalocean" }

// Describe implements platform.Provisioner.
func (*Platform) Describe(config *installconfig.Config, metadata *api.Metadata) {
	metadata.DigitalOcean = &api.DigitalOceanMetadata{Region: config.Platform.DigitalOcean.Region, ClusterDomain: config.ClusterDomain()}
}

// listingLag is the pause before an empty listing is confirmed, for what a run has asked for just before it was killed.
const listingLag = 2 * time.Second

// Resources implements platform.Provisioner.
func (p *Platform) Resources(ctx context.Context, metadata api.Metadata) ([]platform.Resource, error) {
	a, err := p.open()
	if err != nil {
		return nil, err
	} else if metadata.DigitalOcean == nil {
		return nil, errors.New("metadata.json has no key digitalocean")
	}
	for confirming := false; ; confirming = true {
		found, err := a.TakeInventory(ctx, account.Marks(metadata.InfraID), metadata.DigitalOcean.ClusterDomain)
		if err != nil {
			return nil, err
		} else if resources := a.Resources(found); len(resources) > 0 || confirming {
			return resources, nil
		}
		if err := pause.For(ctx, listingLag); err != nil {
			return nil, err
		}
	}
}

// Locate implements platform.Finder.
func (p *Platform) Locate(at platform.Location, metadata *api.Metadata) error {
	metadata.DigitalOcean = &api.DigitalOceanMetadata{}
	return at.Only(p.Name())
}

// Clusters implements platform.Finder. A cluster's tags are the first that it makes, and the last that it loses.
func (p *Platform) Clusters(ctx context.Context, at platform.Location) (found []platform.Found, err error) {
	if err := at.Only(p.Name()); err != nil {
		return nil, err
	}
	a, err := p.open()
	if err != nil {
		return nil, err
	}
	tags, err := account.All(ctx, a.Tags.List)
	var owners []account.Marks
	for _, tag := range tags {
		if owner, ok := account.OwnerOfTag(tag.Name); ok {
			owners = append(owners, owner)
		}
	}
	for _, owner := range slices.Compact(slices.Sorted(slices.Values(owners))) {
		droplets, err := a.OwnDroplets(ctx, owner)
		if err != nil {
			return nil, err
		}
		cluster := platform.Found{InfraID: string(owner)}
		for _, d := range droplets {
			if cluster.Created.IsZero() || created(d).Before(cluster.Created) {
				cluster.Created = created(d)
			}
		}
		found = append(found, cluster)
	}
	return found, err
}
