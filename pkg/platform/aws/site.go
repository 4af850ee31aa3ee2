package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// defaultZoneCount keeps a cluster within the five Elastic IPs that a new account has.
const defaultZoneCount = 3

// defaultTypes all have 2 vCPUs and 8 GiB. The first that the zones offer is taken.
var defaultTypes = []string{"m6i.large", "m7i.large", "m6a.large", "m5.large"}

// choices are the defaults that depend on the account.
type choices struct {
	For   needs    `json:"for"`
	Zones []string `json:"zones,omitempty"`
	Type  string   `json:"type,omitempty"`
}

// needs is all of a config that the choices depend on.
type needs struct {
	Region  string   `json:"region"`
	Subnets []string `json:"subnets,omitempty"`
	// Zones and Type say that some pool leaves them to us.
	Zones bool `json:"zones,omitempty"`
	Type  bool `json:"type,omitempty"`
	// ForTypes are the types of the pools that name no zones.
	ForTypes []string `json:"forTypes,omitempty"`
	// InZones are the zones of the pools that name no type.
	InZones []string `json:"inZones,omitempty"`
}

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
	for _, network := range config.Networking.MachineNetwork {
		site.MachineNetwork = append(site.MachineNetwork, network.CIDR)
	}

	chosen, err := choicesOf(earlier)
	if err != nil {
		return site, err
	}
	if wanted := needsOf(config); !reflect.DeepEqual(wanted, chosen.For) {
		if chosen, err = p.choose(ctx, config, wanted); err != nil {
			return site, err
		}
	}
	site.Choices, err = json.Marshal(chosen)
	return site, err
}

func choicesOf(site api.Site) (chosen choices, err error) {
	if site.Choices != nil {
		err = json.Unmarshal(site.Choices, &chosen)
	}
	return chosen, err
}

func needsOf(config *installconfig.Config) needs {
	n := needs{Region: config.Platform.AWS.Region, Subnets: sortedSet(config.Platform.AWS.Subnets)}
	for _, pool := range append([]installconfig.Pool{config.ControlPlane}, config.Compute...) {
		settings := config.Platform.AWS.Pool(pool)
		n.Zones = n.Zones || len(settings.Zones) == 0
		n.Type = n.Type || settings.Type == ""
		if settings.Type == "" {
			n.InZones = append(n.InZones, settings.Zones...)
		} else if len(settings.Zones) == 0 {
			n.ForTypes = append(n.ForTypes, settings.Type)
		}
	}
	n.InZones, n.ForTypes = sortedSet(n.InZones), sortedSet(n.ForTypes)
	return n
}

func (p *Platform) choose(ctx context.Context, config *installconfig.Config, n needs) (choices, error) {
	if !n.Zones && !n.Type {
		return choices{For: n}, nil
	}
	a, err := p.open(ctx, config.Platform.AWS)
	if err != nil {
		return choices{}, err
	}
	zones, err := candidateZones(ctx, a, config)
	if err != nil {
		return choices{}, err
	}
	offered, err := a.Offerings(ctx, sortedSet(slices.Concat(defaultTypes, n.ForTypes)))
	if err != nil {
		return choices{}, err
	}
	return n.choose(zones, offered)
}

// choose takes the default type that leaves the most zones. offered has the zones of each type.
func (n needs) choose(zones []string, offered map[string][]string) (choices, error) {
	for _, kind := range n.ForTypes {
		if zones = common(zones, offered[kind]); len(zones) == 0 {
			return choices{}, fmt.Errorf("no usable zone of %s offers %s; choose other types, or give each pool its zones",
				n.Region, strings.Join(n.ForTypes, " and "))
		}
	}
	// Subnets that the user gave are all used, as they cost no address.
	limit := max(defaultZoneCount, len(n.Subnets))
	if !n.Type {
		return choices{For: n, Zones: zones[:min(limit, len(zones))]}, nil
	}
	best := choices{For: n}
	for _, kind := range defaultTypes {
		left := common(zones, offered[kind])
		left = left[:min(limit, len(left))]
		if len(left) > len(best.Zones) && len(common(n.InZones, offered[kind])) == len(n.InZones) {
			best.Type, best.Zones = kind, left
		}
	}
	if best.Type == "" {
		return choices{}, fmt.Errorf("none of %s is offered in %s; give each pool a type, or other zones",
			strings.Join(defaultTypes, ", "), strings.Join(sortedSet(slices.Concat(zones, n.InZones)), ", "))
	}
	return best, nil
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

func common(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !slices.Contains(others, item) })
}
