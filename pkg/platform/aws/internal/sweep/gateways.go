package sweep

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

func (s *Sweep) internetGateways(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("attachment.vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeInternetGatewaysPaginator(s.EC2, &ec2.DescribeInternetGatewaysInput{Filters: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeInternetGatewaysOutput) (items []item) {
			for _, gateway := range page.InternetGateways {
				id := gateway.InternetGatewayId
				i := item{
					kind: "internet gateway", id: text(id), order: orderSubnets, tags: ec2Tags(gateway.Tags),
					remove: call(s.EC2.DeleteInternetGateway, &ec2.DeleteInternetGatewayInput{InternetGatewayId: id}),
				}
				for _, attachment := range gateway.Attachments {
					i.vpc = text(attachment.VpcId)
					i.remove = inSequence(call(s.EC2.DetachInternetGateway, &ec2.DetachInternetGatewayInput{InternetGatewayId: id, VpcId: attachment.VpcId}), i.remove)
				}
				items = append(items, i)
			}
			return items
		})
	})
}

func (s *Sweep) natGateways(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeNatGatewaysPaginator(s.EC2, &ec2.DescribeNatGatewaysInput{Filter: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeNatGatewaysOutput) (items []item) {
			for _, gateway := range page.NatGateways {
				// Both hold nothing, and stay listed for an hour.
				if gateway.State == types.NatGatewayStateDeleted || gateway.State == types.NatGatewayStateFailed {
					continue
				}
				items = append(items, item{
					kind: "NAT gateway", id: text(gateway.NatGatewayId), order: orderGateways, tags: ec2Tags(gateway.Tags),
					vpc: text(gateway.VpcId), created: aws.ToTime(gateway.CreateTime), remove: s.deleteNATGateway(text(gateway.NatGatewayId)),
				})
			}
			return items
		})
	})
}

func (s *Sweep) deleteNATGateway(id string) step {
	return func(ctx context.Context) error {
		if _, err := s.EC2.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &id}); err != nil {
			return err
		}
		return ec2.NewNatGatewayDeletedWaiter(s.EC2, func(o *ec2.NatGatewayDeletedWaiterOptions) {
			o.MinDelay, o.MaxDelay = pollInterval, pollInterval
		}).Wait(ctx, &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{id}}, longestWait)
	}
}

func (s *Sweep) addresses(ctx context.Context, where scope) ([]item, error) {
	all, err := s.EC2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: where.tagged()})
	if err != nil {
		return nil, err
	}
	var items []item
	for _, address := range all.Addresses {
		items = append(items, item{
			kind: "elastic IP", id: text(address.AllocationId), order: orderRouting, tags: ec2Tags(address.Tags),
			remove: call(s.EC2.ReleaseAddress, &ec2.ReleaseAddressInput{AllocationId: address.AllocationId}),
		})
	}
	return items, nil
}

func (s *Sweep) endpoints(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeVpcEndpointsPaginator(s.EC2, &ec2.DescribeVpcEndpointsInput{Filters: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeVpcEndpointsOutput) (items []item) {
			for _, endpoint := range page.VpcEndpoints {
				// The SDK's constants are capitalised, and EC2's answers are not.
				if strings.EqualFold(string(endpoint.State), string(types.StateDeleted)) {
					continue
				}
				items = append(items, item{
					kind: "VPC endpoint", id: text(endpoint.VpcEndpointId), order: orderGateways, tags: ec2Tags(endpoint.Tags),
					vpc: text(endpoint.VpcId), created: aws.ToTime(endpoint.CreationTimestamp), remove: s.deleteEndpoint(text(endpoint.VpcEndpointId)),
				})
			}
			return items
		})
	})
}

func (s *Sweep) deleteEndpoint(id string) step {
	return func(ctx context.Context) error {
		result, err := s.EC2.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{id}})
		if err != nil || len(result.Unsuccessful) == 0 {
			return err
		}
		failure := result.Unsuccessful[0].Error
		return &smithy.GenericAPIError{Code: text(failure.Code), Message: text(failure.Message)}
	}
}

func (s *Sweep) interfaces(ctx context.Context, where scope) ([]item, error) {
	return where.taggedOrInside("vpc-id", func(filters []types.Filter) ([]item, error) {
		pages := ec2.NewDescribeNetworkInterfacesPaginator(s.EC2, &ec2.DescribeNetworkInterfacesInput{Filters: filters})
		return account.All(ctx, pages, func(page *ec2.DescribeNetworkInterfacesOutput) (items []item) {
			for _, nic := range page.NetworkInterfaces {
				i := item{
					kind: "network interface", id: text(nic.NetworkInterfaceId), order: orderInterfaces, tags: ec2Tags(nic.TagSet), vpc: text(nic.VpcId),
					remove: call(s.EC2.DeleteNetworkInterface, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: nic.NetworkInterfaceId}),
				}
				if aws.ToBool(nic.RequesterManaged) {
					i.remove = s.expectReleased(nic, i.remove)
				}
				items = append(items, i)
			}
			return items
		})
	})
}

// expectReleased is for an interface of a service, such as a balancer, which deletes it a little after it detaches it.
// Some leave theirs for us. Being refused one means "not yet".
func (s *Sweep) expectReleased(nic types.NetworkInterface, remove step) step {
	return func(ctx context.Context) error {
		if nic.Status == types.NetworkInterfaceStatusAvailable && unlessGone(remove(ctx)) == nil {
			return nil
		}
		if _, err := s.EC2.DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{NetworkInterfaceIds: []string{text(nic.NetworkInterfaceId)}}); err != nil {
			return err
		}
		return fmt.Errorf("AWS holds it for %q", text(nic.Description))
	}
}
