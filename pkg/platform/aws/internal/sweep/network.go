package sweep

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

func (s *Sweep) vpcs(ctx context.Context, where scope) ([]item, error) {
	pages := ec2.NewDescribeVpcsPaginator(s.EC2, &ec2.DescribeVpcsInput{Filters: where.tagged()})
	return account.All(ctx, pages, func(page *ec2.DescribeVpcsOutput) (items []item) {
		for _, vpc := range page.Vpcs {
			items = append(items, item{
				kind: "VPC", id: text(vpc.VpcId), order: orderVPCs, tags: ec2Tags(vpc.Tags),
				remove: call(s.EC2.DeleteVpc, &ec2.DeleteVpcInput{VpcId: vpc.VpcId}),
			})
		}
		return items
	})
}

func (s *Sweep) dhcpOptions(ctx context.Context, where scope) ([]item, error) {
	pages := ec2.NewDescribeDhcpOptionsPaginator(s.EC2, &ec2.DescribeDhcpOptionsInput{Filters: where.tagged()})
	return account.All(ctx, pages, func(page *ec2.DescribeDhcpOptionsOutput) (items []item) {
		for _, options := range page.DhcpOptions {
			items = append(items, item{
				kind: "DHCP options", id: text(options.DhcpOptionsId), order: orderLast, tags: ec2Tags(options.Tags),
				remove: call(s.EC2.DeleteDhcpOptions, &ec2.DeleteDhcpOptionsInput{DhcpOptionsId: options.DhcpOptionsId}),
			})
		}
		return items
	})
}

func (s *Sweep) subnets(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeSubnetsPaginator(s.EC2, &ec2.DescribeSubnetsInput{Filters: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeSubnetsOutput) (items []item) {
			for _, subnet := range page.Subnets {
				items = append(items, item{
					kind: "subnet", id: text(subnet.SubnetId), order: orderSubnets, tags: ec2Tags(subnet.Tags), vpc: text(subnet.VpcId),
					remove: call(s.EC2.DeleteSubnet, &ec2.DeleteSubnetInput{SubnetId: subnet.SubnetId}),
				})
			}
			return items
		})
	})
}

func (s *Sweep) routeTables(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeRouteTablesPaginator(s.EC2, &ec2.DescribeRouteTablesInput{Filters: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeRouteTablesOutput) (items []item) {
			for _, table := range page.RouteTables {
				if slices.ContainsFunc(table.Associations, func(a types.RouteTableAssociation) bool { return aws.ToBool(a.Main) }) {
					continue // it goes with its VPC
				}
				var steps []step
				for _, association := range table.Associations {
					steps = append(steps, call(s.EC2.DisassociateRouteTable, &ec2.DisassociateRouteTableInput{AssociationId: association.RouteTableAssociationId}))
				}
				items = append(items, item{
					kind: "route table", id: text(table.RouteTableId), order: orderRouting, tags: ec2Tags(table.Tags), vpc: text(table.VpcId),
					remove: inSequence(append(steps, call(s.EC2.DeleteRouteTable, &ec2.DeleteRouteTableInput{RouteTableId: table.RouteTableId}))...),
				})
			}
			return items
		})
	})
}

func (s *Sweep) networkACLs(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeNetworkAclsPaginator(s.EC2, &ec2.DescribeNetworkAclsInput{Filters: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeNetworkAclsOutput) (items []item) {
			for _, acl := range page.NetworkAcls {
				if aws.ToBool(acl.IsDefault) {
					continue // it goes with its VPC
				}
				items = append(items, item{
					kind: "network ACL", id: text(acl.NetworkAclId), order: orderACLs, tags: ec2Tags(acl.Tags), vpc: text(acl.VpcId),
					remove: call(s.EC2.DeleteNetworkAcl, &ec2.DeleteNetworkAclInput{NetworkAclId: acl.NetworkAclId}),
				})
			}
			return items
		})
	})
}
