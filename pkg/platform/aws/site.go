package aws

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/zoning"
)

// defaultTypes all have 2 vCPUs and 8 GiB. The first that the zones offer is taken.
var defaultTypes = []string{"m6i.large", "m7i.large", "m6a.large", "m5.large"}

// Site implements platform.Platform. It asks AWS only if a pool leaves its zones or its type open.
func (p *Platform) Site(ctx context.Context, config *installconfig.Config, earlier api.Site) (api.Site, error) {
	site := api.Site{
		StagesRelease: true,
		Instance: api.Instance{
			ProviderID: "aws:///${AWS_AVAILABILITY_ZONE}/${AWS_INSTANCE_ID}",
			Region:     config.Platform.AWS.Region,
			Zone:       "${AWS_AVAILABILITY_ZONE}",
			Type:       "${AWS_INSTANCE_TYPE}",
		},
	}
	site.MachineNetwork = config.Networking.Machines()
	wanted := needsOf(config)
	var err error
	site.Choices, err = wanted.Record(earlier, func() (zoning.Choices, error) { return p.choose(ctx, config, wanted) })
	return site, err
}

func needsOf(config *installconfig.Config) zoning.Needs {
	n := zoning.Needs{Region: config.Platform.AWS.Region, Subnets: sortedSet(config.Platform.AWS.Subnets)}
	for _, pool := range append([]installconfig.Pool{config.ControlPlane}, config.Compute...) {
		settings := config.Platform.AWS.Pool(pool)
		n.Add(settings.Type, settings.Zones)
	}
	return n
}

func (p *Platform) choose(ctx context.Context, config *installconfig.Config, n zoning.Needs) (zoning.Choices, error) {
	a, err := p.open(ctx, config.Platform.AWS)
	if err != nil {
		return zoning.Choices{}, err
	}
	zones, err := candidateZones(ctx, a, config)
	if err != nil {
		return zoning.Choices{}, err
	}
	offered, err := a.Offerings(ctx, sortedSet(slices.Concat(defaultTypes, n.ForTypes)))
	if err != nil {
		return zoning.Choices{}, err
	}
	return n.Choose(defaultTypes, zones, offered)
}

// candidateZones are those of the user's subnets, or else the region's own, without Local and Wavelength Zones.
func candidateZones(ctx context.Context, a *account.Account, config *installconfig.Config) ([]string, error) {
	if len(config.Platform.AWS.Subnets) > 0 {
		vpc, err := findVPC(ctx, a, config)
		return vpc.zones(), err
	}
	answer, err := a.EC2.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{
		Filters: []ec2types.Filter{filter("zone-type", "availability-zone"), filter("state", "available")},
	})
	if err != nil {
		return nil, fmt.Errorf("listing the zones of %s: %w", a.Region, err)
	}
	var zones []string
	for _, zone := range answer.AvailabilityZones {
		zones = append(zones, sdk.ToString(zone.ZoneName))
	}
	return sortedSet(zones), nil
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

// sortedSet is nil if there are no items.
func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
