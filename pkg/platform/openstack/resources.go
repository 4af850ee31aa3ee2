package openstack

import (
	"context"
	"errors"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/clusterlist"
	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// Resources implements platform.Provisioner.
func (p *Platform) Resources(ctx context.Context, metadata api.Metadata) ([]platform.Resource, error) {
	mark, err := markOf(metadata)
	if err != nil {
		return nil, err
	}
	c, err := p.open(ctx, metadata.OpenStack)
	if err != nil {
		return nil, err
	}
	items, err := owned.List(ctx, c)
	return items.With(mark...).Resources(c), err
}

func markOf(metadata api.Metadata) (owned.Mark, error) {
	identifier := metadata.OpenStack.Identifier
	if identifier == nil {
		return owned.MarkOf(metadata.InfraID), nil
	}
	if len(identifier) == 0 {
		return nil, errors.New("openstack.identifier in metadata.json is empty; give the cluster's tags, or remove it to go by the infra ID")
	}
	var mark owned.Mark
	for key, value := range identifier {
		mark = append(mark, key+"="+value)
	}
	return mark, nil
}

// Locate implements platform.Finder.
func (*Platform) Locate(at platform.Location, metadata *api.Metadata) error {
	describe(cloud.Location{Name: at.Cloud, Region: at.Region}, metadata)
	return checkLocation(at)
}

func checkLocation(at platform.Location) error { return at.Only("openstack", "--cloud", "--region") }

// Clusters implements platform.Finder.
func (p *Platform) Clusters(ctx context.Context, at platform.Location) ([]platform.Found, error) {
	if err := checkLocation(at); err != nil {
		return nil, err
	}
	c, err := p.open(ctx, &api.OpenStackMetadata{Cloud: at.Cloud, Region: at.Region})
	if err != nil {
		return nil, err
	}
	items, err := owned.List(ctx, c)
	if err != nil {
		return nil, err
	}
	clusters := clusterlist.Oldest{}
	for _, item := range items {
		clusters.Add(item.Mark.InfraID(), item.Created)
	}
	return clusters.Found(), nil
}
