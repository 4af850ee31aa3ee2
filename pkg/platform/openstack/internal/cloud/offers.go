package cloud

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	volumezones "github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/availabilityzones"

	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumetypes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/availabilityzones"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/external"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/groups"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/pagination"
)

// All follows a listing to its last page.
func All[T any](ctx context.Context, what string, pager pagination.Pager, extract func(pagination.Page) ([]T, error)) ([]T, error) {
	var all []T
	err := pager.EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
		some, err := extract(page)
		all = append(all, some...)
		return true, err
	})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", what, err)
	}
	return all, nil
}

// Flavors lists the flavors, smallest first.
func (c *Cloud) Flavors(ctx context.Context) ([]flavors.Flavor, error) {
	all, err := All(ctx, "flavors", flavors.ListDetail(c.Compute, nil), flavors.ExtractFlavors)
	slices.SortFunc(all, CompareFlavors)
	return all, err
}

// CompareFlavors orders flavors by size.
func CompareFlavors(a, b flavors.Flavor) int {
	return cmp.Or(a.RAM-b.RAM, a.VCPUs-b.VCPUs, a.Disk-b.Disk, cmp.Compare(a.Name, b.Name))
}

// Zones lists the compute zones that take servers.
func (c *Cloud) Zones(ctx context.Context) ([]availabilityzones.AvailabilityZone, error) {
	page, err := availabilityzones.List(c.Compute).AllPages(ctx) // its one page cannot be walked
	if err != nil {
		return nil, fmt.Errorf("listing availability zones: %w", err)
	}
	all, err := availabilityzones.ExtractAvailabilityZones(page)
	return slices.DeleteFunc(all, func(z availabilityzones.AvailabilityZone) bool { return !z.ZoneState.Available }), err
}

// ExternalNetworks lists the networks that provide floating IPs.
func (c *Cloud) ExternalNetworks(ctx context.Context) ([]networks.Network, error) {
	filter := external.ListOptsExt{ListOptsBuilder: networks.ListOpts{}, External: new(true)}
	return All(ctx, "external networks", networks.List(c.Network, filter), networks.ExtractNetworks)
}

// FloatingIPs lists the project's floating IPs on a network.
func (c *Cloud) FloatingIPs(ctx context.Context, networkID string) ([]floatingips.FloatingIP, error) {
	filter := floatingips.ListOpts{ProjectID: c.ProjectID, FloatingNetworkID: networkID}
	return All(ctx, "floating IPs", floatingips.List(c.Network, filter), floatingips.ExtractFloatingIPs)
}

// SecurityGroups lists the groups that the project can use.
func (c *Cloud) SecurityGroups(ctx context.Context) ([]groups.SecGroup, error) {
	return All(ctx, "security groups", groups.List(c.Network, groups.ListOpts{}), groups.ExtractGroups)
}

// Images lists the images that can be booted.
func (c *Cloud) Images(ctx context.Context) ([]images.Image, error) {
	return All(ctx, "images", images.List(c.Image, images.ListOpts{Status: images.ImageStatusActive}), images.ExtractImages)
}

// VolumeTypes lists Cinder's volume types.
func (c *Cloud) VolumeTypes(ctx context.Context) ([]volumetypes.VolumeType, error) {
	return All(ctx, "volume types", volumetypes.List(c.Volume, volumetypes.ListOpts{}), volumetypes.ExtractVolumeTypes)
}

// VolumeZones lists Cinder's zones that take volumes.
func (c *Cloud) VolumeZones(ctx context.Context) (names []string, _ error) {
	page, err := volumezones.List(c.Volume).AllPages(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing Cinder's availability zones: %w", err)
	}
	all, err := volumezones.ExtractAvailabilityZones(page)
	for _, zone := range all {
		if zone.ZoneState.Available {
			names = append(names, zone.ZoneName)
		}
	}
	return names, err
}

// HasTrunks reports whether Neutron has the trunk extension.
func (c *Cloud) HasTrunks(ctx context.Context) (bool, error) {
	switch err := extensions.Get(ctx, c.Network, "trunk").Err; {
	case IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("asking Neutron about trunks: %w", err)
	}
	return true, nil
}
