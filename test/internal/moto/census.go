package moto

import (
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// listing is a request, and the element of its answer that holds the items.
type listing struct {
	api
	action, list string
}

var (
	instances      = listing{ec2, "DescribeInstances", "reservationSet"}
	images         = listing{ec2, "DescribeImages", "imagesSet"}
	vpcs           = listing{ec2, "DescribeVpcs", "vpcSet"}
	natGateways    = listing{ec2, "DescribeNatGateways", "natGatewaySet"}
	vpcEndpoints   = listing{ec2, "DescribeVpcEndpoints", "vpcEndpointSet"}
	interfaces     = listing{ec2, "DescribeNetworkInterfaces", "networkInterfaceSet"}
	securityGroups = listing{ec2, "DescribeSecurityGroups", "securityGroupInfo"}
	balancers      = listing{elb, "DescribeLoadBalancers", "LoadBalancers"}
	oldBalancers   = listing{classicELB, "DescribeLoadBalancers", "LoadBalancerDescriptions"}
	targetGroups   = listing{elb, "DescribeTargetGroups", "TargetGroups"}
	addresses      = listing{ec2, "DescribeAddresses", "addressesSet"}
	buckets        = listing{s3, "/", "Buckets"}
	zones          = listing{route53, "/2013-04-01/hostedzone", "HostedZones"}

	everything = []listing{
		instances, images, vpcs, natGateways, vpcEndpoints, interfaces, securityGroups, balancers, oldBalancers, targetGroups,
		addresses, buckets, zones,
		{ec2, "DescribeDhcpOptions", "dhcpOptionsSet"},
		{ec2, "DescribeInternetGateways", "internetGatewaySet"},
		{ec2, "DescribeLaunchTemplates", "launchTemplates"},
		{ec2, "DescribeNetworkAcls", "networkAclSet"},
		{ec2, "DescribeRouteTables", "routeTableSet"},
		{ec2, "DescribeSnapshots", "snapshotSet"},
		{ec2, "DescribeSubnets", "subnetSet"},
		{ec2, "DescribeVolumes", "volumeSet"},
		{autoscaling, "DescribeAutoScalingGroups", "AutoScalingGroups"},
		{iam, "ListInstanceProfiles", "InstanceProfiles"},
		{iam, "ListRoles", "Roles"},
		{iam, "ListUsers", "Users"},
	}
)

// items returns what exists. Instances, NAT gateways and endpoints stay listed after their end.
func (e Endpoint) items(l listing) ([]*node, error) {
	answer, err := e.ask(l.api, l.action, nil)
	if err != nil {
		return nil, err
	}
	items := answer.find(l.list).Children
	if l == instances {
		reservations := items
		items = nil
		for _, reservation := range reservations {
			items = append(items, reservation.find("instancesSet").Children...)
		}
	}
	return slices.DeleteFunc(items, func(item *node) bool {
		return item.find("state").Text == "deleted" || item.find("instanceState").mentions("terminated")
	}), nil
}

// Census describes everything in the account in full, a line for each thing, whoever made it.
// Two that are equal show that nothing was left, removed or changed in between.
func (e Endpoint) Census(t testing.TB) (lines []string) {
	t.Helper()
	for _, l := range everything {
		items, err := e.items(l)
		require.NoError(t, err)
		for _, item := range items {
			// moto does not count a terminated instance's address as free again.
			item.find("availableIpAddressCount").Text = ""
			lines = append(lines, l.list+": "+item.String())
			if l != zones {
				continue
			}
			records, err := e.ask(route53, path.Join(l.action, path.Base(item.find("Id").Text), "rrset"), nil)
			require.NoError(t, err)
			for _, record := range records.find("ResourceRecordSets").Children {
				lines = append(lines, "record: "+record.String())
			}
		}
	}
	slices.Sort(lines)
	return lines
}
