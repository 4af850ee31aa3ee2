package aws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/ranges"
)

// smallestSubnet is the longest prefix that AWS takes.
const smallestSubnet = 28

// newVPC has the ranges of a VPC to make, and of its subnets by zone.
type newVPC struct {
	CIDR    netip.Prefix            `json:"cidr"`
	Private map[string]netip.Prefix `json:"private"`
	Public  map[string]netip.Prefix `json:"public"`
}

// existingVPC has the IDs of the user's VPC, and of its subnets by zone.
type existingVPC struct {
	ID      string            `json:"id"`
	Private map[string]string `json:"private"`
	Public  map[string]string `json:"public"`
}

// divide gives each zone an equal share for its private subnet. The public subnets, which hold
// only a few addresses, split one more share.
func divide(cidr netip.Prefix, zones []string) (newVPC, error) {
	vpc := newVPC{CIDR: cidr, Private: map[string]netip.Prefix{}, Public: map[string]netip.Prefix{}}
	privateBits, publicBits := bits.Len(uint(len(zones))), bits.Len(uint(len(zones)-1))
	if needed := smallestSubnet - privateBits - publicBits; cidr.Bits() > needed {
		return vpc, fmt.Errorf("networking.machineNetwork[0].cidr: %s is too small for subnets in %s; give at least a /%d",
			cidr, strings.Join(zones, ", "), needed)
	}
	if len(zones) == 1 && cidr.Bits()+3 <= smallestSubnet {
		publicBits = 2 // room for a later zone
	}
	public := ranges.Part(cidr, privateBits, len(zones))
	for i, zone := range zones {
		vpc.Private[zone], vpc.Public[zone] = ranges.Part(cidr, privateBits, i), ranges.Part(public, publicBits, i)
	}
	return vpc, nil
}

// extend gives each zone the subnets that it lacks. A private one takes half of the largest free range, and a public one a quarter.
func (v *newVPC) extend(zones []string) error {
	have := strings.Join(slices.Sorted(maps.Keys(v.Private)), ", ")
	for _, zone := range zones {
		for i, byZone := range []map[string]netip.Prefix{v.Private, v.Public} {
			if byZone[zone].IsValid() {
				continue
			}
			free := v.largestFree(v.CIDR)
			if !free.IsValid() || free.Bits() > smallestSubnet {
				return fmt.Errorf("%s has no room for subnets in %s; choose among %s", v.CIDR, zone, have)
			}
			byZone[zone] = ranges.Part(free, min(i+1, smallestSubnet-free.Bits()), 0)
		}
	}
	return nil
}

// largestFree is zero if no subnet fits within.
func (v *newVPC) largestFree(within netip.Prefix) netip.Prefix {
	taken := slices.AppendSeq(slices.Collect(maps.Values(v.Private)), maps.Values(v.Public))
	switch i := slices.IndexFunc(taken, within.Overlaps); {
	case i < 0:
		return within
	case taken[i].Bits() <= within.Bits():
		return netip.Prefix{}
	}
	lower, upper := v.largestFree(ranges.Part(within, 1, 0)), v.largestFree(ranges.Part(within, 1, 1))
	if !lower.IsValid() || upper.IsValid() && upper.Bits() < lower.Bits() {
		return upper
	}
	return lower
}

// findVPC looks up platform.aws.subnets.
func findVPC(ctx context.Context, a *account.Account, config *installconfig.Config) (existingVPC, error) {
	subnets, err := account.All(ctx, ec2.NewDescribeSubnetsPaginator(a.EC2, &ec2.DescribeSubnetsInput{SubnetIds: config.Platform.AWS.Subnets}),
		func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets })
	if err != nil {
		return existingVPC{}, fmt.Errorf("platform.aws.subnets: looking them up in %s: %w", a.Region, err)
	}
	tables, err := account.All(ctx, ec2.NewDescribeRouteTablesPaginator(a.EC2, &ec2.DescribeRouteTablesInput{
		Filters: []ec2types.Filter{filter("vpc-id", *subnets[0].VpcId)},
	}), func(page *ec2.DescribeRouteTablesOutput) []ec2types.RouteTable { return page.RouteTables })
	if err != nil {
		return existingVPC{}, fmt.Errorf("platform.aws.subnets: looking up their route tables: %w", err)
	}
	vpc, err := sortSubnets(subnets, tables, config)
	if err != nil {
		return vpc, fmt.Errorf("platform.aws.subnets: %w", err)
	}
	return vpc, nil
}

// sortSubnets tells the private subnets from the public ones.
func sortSubnets(subnets []ec2types.Subnet, tables []ec2types.RouteTable, config *installconfig.Config) (existingVPC, error) {
	vpc := existingVPC{ID: *subnets[0].VpcId, Private: map[string]string{}, Public: map[string]string{}}
	for _, subnet := range subnets {
		id, zone := *subnet.SubnetId, *subnet.AvailabilityZone
		kind, byZone := "private", vpc.Private
		if isPublic(id, tables) {
			kind, byZone = "public", vpc.Public
		}
		switch cidr := sdk.ToString(subnet.CidrBlock); {
		case *subnet.VpcId != vpc.ID:
			return vpc, fmt.Errorf("%s is in %s and %s is in %s; give subnets of one VPC", *subnets[0].SubnetId, vpc.ID, id, *subnet.VpcId)
		case !inMachineNetwork(cidr, config):
			return vpc, fmt.Errorf("%s (%s) is outside networking.machineNetwork; put the VPC's range there", id, cidr)
		case byZone[zone] != "":
			return vpc, fmt.Errorf("%s and %s are both %s subnets in %s; keep one", byZone[zone], id, kind, zone)
		}
		byZone[zone] = id
	}
	if len(vpc.Private) == 0 {
		return vpc, errors.New("they all route to an internet gateway; add a private subnet for the machines")
	}
	return vpc, nil
}

// isPublic reports whether a subnet's route table, or else the VPC's main one, leads to an internet gateway.
func isPublic(subnet string, tables []ec2types.RouteTable) bool {
	var byDefault bool
	for _, table := range tables {
		public := slices.ContainsFunc(table.Routes, func(r ec2types.Route) bool { return strings.HasPrefix(sdk.ToString(r.GatewayId), "igw-") })
		for _, association := range table.Associations {
			if sdk.ToString(association.SubnetId) == subnet {
				return public
			}
			if sdk.ToBool(association.Main) {
				byDefault = public
			}
		}
	}
	return byDefault
}

func inMachineNetwork(cidr string, config *installconfig.Config) bool {
	subnet, err := netip.ParsePrefix(cidr)
	for _, network := range config.Networking.MachineNetwork {
		if err == nil && network.CIDR.Contains(subnet.Addr()) && network.CIDR.Bits() <= subnet.Bits() {
			return true
		}
	}
	return false
}

// zones are those in which machines can run.
func (v existingVPC) zones() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.Private)), isEdgeZone)
}

// isEdgeZone is true of Local and Wavelength Zones, whose names go on after the region's number, as in us-west-2-lax-1a.
var isEdgeZone = regexp.MustCompile(`[0-9]-`).MatchString

// covers checks the subnets against the zones in use. A balancer sends nothing to a zone in which it has no subnet.
func (v existingVPC) covers(zones []string, published bool) error {
	for _, zone := range zones {
		switch {
		case v.Private[zone] == "":
			return fmt.Errorf("platform.aws.subnets has no private subnet in %s; add one, or keep the machines out of that zone", zone)
		case published && v.Public[zone] == "":
			return fmt.Errorf("platform.aws.subnets has no public subnet in %s for the external balancer; add one, or set publish: Internal", zone)
		}
	}
	return nil
}
