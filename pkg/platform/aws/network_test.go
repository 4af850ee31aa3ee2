package aws

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSubnetsFitTheVPCAndNeverOverlap(t *testing.T) {
	zones := []string{"a", "b", "c", "d", "e", "f"}
	cidr := netip.MustParsePrefix("10.4.0.0/22")
	for n := range zones {
		vpc, err := divide(cidr, zones[:n+1])
		require.NoError(t, err)
		subnets := slices.AppendSeq(slices.Collect(maps.Values(vpc.Private)), maps.Values(vpc.Public))
		require.Len(t, subnets, 2*(n+1))
		for i, subnet := range subnets {
			assert.True(t, cidr.Contains(subnet.Addr()) && subnet == subnet.Masked() && subnet.Bits() <= smallestSubnet, subnet)
			assert.False(t, slices.ContainsFunc(subnets[:i], subnet.Overlaps), subnets)
		}
	}

	vpc, err := divide(netip.MustParsePrefix("10.0.0.0/16"), zones[:3])
	require.NoError(t, err)
	assert.Equal(t, "map[a:10.0.0.0/18 b:10.0.64.0/18 c:10.0.128.0/18] map[a:10.0.192.0/20 b:10.0.208.0/20 c:10.0.224.0/20]",
		fmt.Sprint(vpc.Private, vpc.Public))
	_, err = divide(netip.MustParsePrefix("10.0.0.0/25"), zones[:3])
	assert.ErrorContains(t, err, "give at least a /24")
}

func TestALaterZoneGetsFreeRanges(t *testing.T) {
	zones := []string{"a", "b", "c", "d", "e", "f"}
	for n := range 4 {
		vpc, err := divide(netip.MustParsePrefix("10.0.0.0/16"), zones[:n+1])
		require.NoError(t, err)
		first := vpc.Private["a"]
		require.NoError(t, vpc.extend(zones))
		assert.Equal(t, first, vpc.Private["a"])
		subnets := slices.AppendSeq(slices.Collect(maps.Values(vpc.Private)), maps.Values(vpc.Public))
		require.Len(t, subnets, 12)
		for i, subnet := range subnets {
			assert.True(t, vpc.CIDR.Contains(subnet.Addr()) && subnet.Bits() <= smallestSubnet, subnet)
			assert.False(t, slices.ContainsFunc(subnets[:i], subnet.Overlaps), subnets)
		}
	}
	vpc, err := divide(netip.MustParsePrefix("10.0.0.0/24"), zones[:3])
	require.NoError(t, err)
	assert.EqualError(t, vpc.extend(zones), "10.0.0.0/24 has no room for subnets in d; choose among a, b, c")
}

func TestEdgeZonesAreLeftOut(t *testing.T) {
	vpc := existingVPC{Private: map[string]string{"us-gov-west-1a": "1", "us-west-2-lax-1a": "2", "us-east-1-wl1-bos-wlz-1": "3"}}
	assert.Equal(t, []string{"us-gov-west-1a"}, vpc.zones())
}

func TestTheUsersSubnets(t *testing.T) {
	subnet := func(id, vpc, zone, cidr string) ec2types.Subnet {
		return ec2types.Subnet{SubnetId: &id, VpcId: &vpc, AvailabilityZone: &zone, CidrBlock: &cidr}
	}
	// The main table is the public one, and only "inner" and "second" have another.
	tables := []ec2types.RouteTable{
		{Associations: []ec2types.RouteTableAssociation{{Main: new(true)}}, Routes: []ec2types.Route{{GatewayId: new("igw-1")}}},
		{
			Associations: []ec2types.RouteTableAssociation{{SubnetId: new("inner")}, {SubnetId: new("second")}},
			Routes:       []ec2types.Route{{GatewayId: new("local")}, {NatGatewayId: new("nat-1")}},
		},
	}
	config := parsed(t, "", "")
	inner, outer := subnet("inner", "vpc-1", "a", "10.0.0.0/24"), subnet("outer", "vpc-1", "a", "10.0.1.0/24")

	vpc, err := sortSubnets([]ec2types.Subnet{inner, outer, subnet("second", "vpc-1", "b", "10.0.2.0/24")}, tables, config)
	require.NoError(t, err)
	assert.Equal(t, existingVPC{ID: "vpc-1", Private: map[string]string{"a": "inner", "b": "second"}, Public: map[string]string{"a": "outer"}}, vpc)
	assert.NoError(t, vpc.covers([]string{"a"}, true))
	assert.NoError(t, vpc.covers([]string{"a", "b"}, false))
	assert.ErrorContains(t, vpc.covers([]string{"a", "b"}, true), "no public subnet in b")
	assert.ErrorContains(t, vpc.covers([]string{"c"}, false), "no private subnet in c")

	for want, subnets := range map[string][]ec2types.Subnet{
		"give subnets of one VPC":           {inner, subnet("second", "vpc-2", "b", "10.0.2.0/24")},
		"outside networking.machineNetwork": {subnet("inner", "vpc-1", "a", "10.0.0.0/15")},
		"both private subnets in a":         {inner, subnet("second", "vpc-1", "a", "10.0.2.0/24")},
		"add a private subnet":              {outer},
	} {
		_, err := sortSubnets(subnets, tables, config)
		assert.ErrorContains(t, err, want)
	}
}
