package preflight

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// balancerAddresses is how many a network load balancer wants free in each of its subnets.
const balancerAddresses = 8

// vpcDNS checks that the machines can resolve the private zone.
func (c Checks) vpcDNS(ctx context.Context, d Demand) (problems []string, err error) {
	if d.ExistingVPC == "" {
		return nil, nil
	}
	for _, name := range []types.VpcAttributeName{types.VpcAttributeNameEnableDnsSupport, types.VpcAttributeNameEnableDnsHostnames} {
		found, err := c.EC2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &d.ExistingVPC, Attribute: name})
		if err != nil {
			return problems, err
		}
		if value := cmp.Or(found.EnableDnsSupport, found.EnableDnsHostnames); value != nil && !aws.ToBool(value.Value) {
			problems = append(problems, fmt.Sprintf("%s has %s turned off, so api-int.%s would not resolve; turn it on", d.ExistingVPC, name, d.Domain))
		}
	}
	resolvers, err := c.customResolvers(ctx, d.ExistingVPC)
	if resolvers != nil {
		c.Log.Warnf("%s gives its machines the DNS servers %s. The install works only if they forward %s to the VPC's own resolver",
			d.ExistingVPC, strings.Join(resolvers, ", "), d.Domain)
	}
	return problems, err
}

func (c Checks) customResolvers(ctx context.Context, vpc string) (resolvers []string, err error) {
	vpcs, err := c.EC2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{vpc}})
	if err != nil || len(vpcs.Vpcs) == 0 || !strings.HasPrefix(aws.ToString(vpcs.Vpcs[0].DhcpOptionsId), "dopt-") {
		return nil, err
	}
	found, err := c.EC2.DescribeDhcpOptions(ctx, &ec2.DescribeDhcpOptionsInput{DhcpOptionsIds: []string{*vpcs.Vpcs[0].DhcpOptionsId}})
	if err != nil || len(found.DhcpOptions) == 0 {
		return nil, err
	}
	for _, option := range found.DhcpOptions[0].DhcpConfigurations {
		for _, value := range option.Values {
			if server := aws.ToString(value.Value); aws.ToString(option.Key) == "domain-name-servers" && server != "AmazonProvidedDNS" {
				resolvers = append(resolvers, server)
			}
		}
	}
	return resolvers, nil
}

func (c Checks) freeAddresses(ctx context.Context, d Demand) (problems []string, err error) {
	if d.Subnets == nil {
		return nil, nil
	}
	if ours, _, err := c.balancers(ctx, d); err != nil || ours != nil {
		return nil, err
	}
	subnets, err := account.All(ctx, ec2.NewDescribeSubnetsPaginator(c.EC2, &ec2.DescribeSubnetsInput{SubnetIds: d.Subnets}),
		func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
	for _, subnet := range subnets {
		if free := aws.ToInt32(subnet.AvailableIpAddressCount); free < balancerAddresses {
			problems = append(problems, fmt.Sprintf("%s has %d free addresses, and a network load balancer needs %d; free some, or give another subnet",
				*subnet.SubnetId, free, balancerAddresses))
		}
	}
	return problems, err
}
