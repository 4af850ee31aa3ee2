package account

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// EC2 has the calls that the installer makes. Once an *ec2.Client can be reached from an interface,
// the linker keeps all of its 700 methods, which come to a fifth of the installer. So none is ever stored.
type EC2 struct{ options ec2.Options }

type option = func(*ec2.Options)

func (c EC2) CreateTags(ctx context.Context, in *ec2.CreateTagsInput, o ...option) (*ec2.CreateTagsOutput, error) {
	return ec2.New(c.options).CreateTags(ctx, in, o...)
}

func (c EC2) DeleteDhcpOptions(ctx context.Context, in *ec2.DeleteDhcpOptionsInput, o ...option) (*ec2.DeleteDhcpOptionsOutput, error) {
	return ec2.New(c.options).DeleteDhcpOptions(ctx, in, o...)
}

func (c EC2) DeleteInternetGateway(ctx context.Context, in *ec2.DeleteInternetGatewayInput, o ...option) (*ec2.DeleteInternetGatewayOutput, error) {
	return ec2.New(c.options).DeleteInternetGateway(ctx, in, o...)
}

func (c EC2) DeleteLaunchTemplate(ctx context.Context, in *ec2.DeleteLaunchTemplateInput, o ...option) (*ec2.DeleteLaunchTemplateOutput, error) {
	return ec2.New(c.options).DeleteLaunchTemplate(ctx, in, o...)
}

func (c EC2) DeleteNatGateway(ctx context.Context, in *ec2.DeleteNatGatewayInput, o ...option) (*ec2.DeleteNatGatewayOutput, error) {
	return ec2.New(c.options).DeleteNatGateway(ctx, in, o...)
}

func (c EC2) DeleteNetworkAcl(ctx context.Context, in *ec2.DeleteNetworkAclInput, o ...option) (*ec2.DeleteNetworkAclOutput, error) {
	return ec2.New(c.options).DeleteNetworkAcl(ctx, in, o...)
}

func (c EC2) DeleteNetworkInterface(ctx context.Context, in *ec2.DeleteNetworkInterfaceInput, o ...option) (*ec2.DeleteNetworkInterfaceOutput, error) {
	return ec2.New(c.options).DeleteNetworkInterface(ctx, in, o...)
}

func (c EC2) DeleteRouteTable(ctx context.Context, in *ec2.DeleteRouteTableInput, o ...option) (*ec2.DeleteRouteTableOutput, error) {
	return ec2.New(c.options).DeleteRouteTable(ctx, in, o...)
}

func (c EC2) DeleteSecurityGroup(ctx context.Context, in *ec2.DeleteSecurityGroupInput, o ...option) (*ec2.DeleteSecurityGroupOutput, error) {
	return ec2.New(c.options).DeleteSecurityGroup(ctx, in, o...)
}

func (c EC2) DeleteSnapshot(ctx context.Context, in *ec2.DeleteSnapshotInput, o ...option) (*ec2.DeleteSnapshotOutput, error) {
	return ec2.New(c.options).DeleteSnapshot(ctx, in, o...)
}

func (c EC2) DeleteSubnet(ctx context.Context, in *ec2.DeleteSubnetInput, o ...option) (*ec2.DeleteSubnetOutput, error) {
	return ec2.New(c.options).DeleteSubnet(ctx, in, o...)
}

func (c EC2) DeleteTags(ctx context.Context, in *ec2.DeleteTagsInput, o ...option) (*ec2.DeleteTagsOutput, error) {
	return ec2.New(c.options).DeleteTags(ctx, in, o...)
}

func (c EC2) DeleteVolume(ctx context.Context, in *ec2.DeleteVolumeInput, o ...option) (*ec2.DeleteVolumeOutput, error) {
	return ec2.New(c.options).DeleteVolume(ctx, in, o...)
}

func (c EC2) DeleteVpc(ctx context.Context, in *ec2.DeleteVpcInput, o ...option) (*ec2.DeleteVpcOutput, error) {
	return ec2.New(c.options).DeleteVpc(ctx, in, o...)
}

func (c EC2) DeleteVpcEndpoints(ctx context.Context, in *ec2.DeleteVpcEndpointsInput, o ...option) (*ec2.DeleteVpcEndpointsOutput, error) {
	return ec2.New(c.options).DeleteVpcEndpoints(ctx, in, o...)
}

func (c EC2) DeregisterImage(ctx context.Context, in *ec2.DeregisterImageInput, o ...option) (*ec2.DeregisterImageOutput, error) {
	return ec2.New(c.options).DeregisterImage(ctx, in, o...)
}

func (c EC2) DescribeAddresses(ctx context.Context, in *ec2.DescribeAddressesInput, o ...option) (*ec2.DescribeAddressesOutput, error) {
	return ec2.New(c.options).DescribeAddresses(ctx, in, o...)
}

func (c EC2) DescribeAvailabilityZones(ctx context.Context, in *ec2.DescribeAvailabilityZonesInput, o ...option) (*ec2.DescribeAvailabilityZonesOutput, error) {
	return ec2.New(c.options).DescribeAvailabilityZones(ctx, in, o...)
}

func (c EC2) DescribeDhcpOptions(ctx context.Context, in *ec2.DescribeDhcpOptionsInput, o ...option) (*ec2.DescribeDhcpOptionsOutput, error) {
	return ec2.New(c.options).DescribeDhcpOptions(ctx, in, o...)
}

func (c EC2) DescribeImages(ctx context.Context, in *ec2.DescribeImagesInput, o ...option) (*ec2.DescribeImagesOutput, error) {
	return ec2.New(c.options).DescribeImages(ctx, in, o...)
}

func (c EC2) DescribeInstanceTypeOfferings(ctx context.Context, in *ec2.DescribeInstanceTypeOfferingsInput, o ...option) (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
	return ec2.New(c.options).DescribeInstanceTypeOfferings(ctx, in, o...)
}

func (c EC2) DescribeInstanceTypes(ctx context.Context, in *ec2.DescribeInstanceTypesInput, o ...option) (*ec2.DescribeInstanceTypesOutput, error) {
	return ec2.New(c.options).DescribeInstanceTypes(ctx, in, o...)
}

func (c EC2) DescribeInstances(ctx context.Context, in *ec2.DescribeInstancesInput, o ...option) (*ec2.DescribeInstancesOutput, error) {
	return ec2.New(c.options).DescribeInstances(ctx, in, o...)
}

func (c EC2) DescribeInternetGateways(ctx context.Context, in *ec2.DescribeInternetGatewaysInput, o ...option) (*ec2.DescribeInternetGatewaysOutput, error) {
	return ec2.New(c.options).DescribeInternetGateways(ctx, in, o...)
}

func (c EC2) DescribeLaunchTemplates(ctx context.Context, in *ec2.DescribeLaunchTemplatesInput, o ...option) (*ec2.DescribeLaunchTemplatesOutput, error) {
	return ec2.New(c.options).DescribeLaunchTemplates(ctx, in, o...)
}

func (c EC2) DescribeNatGateways(ctx context.Context, in *ec2.DescribeNatGatewaysInput, o ...option) (*ec2.DescribeNatGatewaysOutput, error) {
	return ec2.New(c.options).DescribeNatGateways(ctx, in, o...)
}

func (c EC2) DescribeNetworkAcls(ctx context.Context, in *ec2.DescribeNetworkAclsInput, o ...option) (*ec2.DescribeNetworkAclsOutput, error) {
	return ec2.New(c.options).DescribeNetworkAcls(ctx, in, o...)
}

func (c EC2) DescribeNetworkInterfaces(ctx context.Context, in *ec2.DescribeNetworkInterfacesInput, o ...option) (*ec2.DescribeNetworkInterfacesOutput, error) {
	return ec2.New(c.options).DescribeNetworkInterfaces(ctx, in, o...)
}

func (c EC2) DescribeRegions(ctx context.Context, in *ec2.DescribeRegionsInput, o ...option) (*ec2.DescribeRegionsOutput, error) {
	return ec2.New(c.options).DescribeRegions(ctx, in, o...)
}

func (c EC2) DescribeRouteTables(ctx context.Context, in *ec2.DescribeRouteTablesInput, o ...option) (*ec2.DescribeRouteTablesOutput, error) {
	return ec2.New(c.options).DescribeRouteTables(ctx, in, o...)
}

func (c EC2) DescribeSecurityGroupRules(ctx context.Context, in *ec2.DescribeSecurityGroupRulesInput, o ...option) (*ec2.DescribeSecurityGroupRulesOutput, error) {
	return ec2.New(c.options).DescribeSecurityGroupRules(ctx, in, o...)
}

func (c EC2) DescribeSecurityGroups(ctx context.Context, in *ec2.DescribeSecurityGroupsInput, o ...option) (*ec2.DescribeSecurityGroupsOutput, error) {
	return ec2.New(c.options).DescribeSecurityGroups(ctx, in, o...)
}

func (c EC2) DescribeSnapshots(ctx context.Context, in *ec2.DescribeSnapshotsInput, o ...option) (*ec2.DescribeSnapshotsOutput, error) {
	return ec2.New(c.options).DescribeSnapshots(ctx, in, o...)
}

func (c EC2) DescribeSubnets(ctx context.Context, in *ec2.DescribeSubnetsInput, o ...option) (*ec2.DescribeSubnetsOutput, error) {
	return ec2.New(c.options).DescribeSubnets(ctx, in, o...)
}

func (c EC2) DescribeTags(ctx context.Context, in *ec2.DescribeTagsInput, o ...option) (*ec2.DescribeTagsOutput, error) {
	return ec2.New(c.options).DescribeTags(ctx, in, o...)
}

func (c EC2) DescribeVolumes(ctx context.Context, in *ec2.DescribeVolumesInput, o ...option) (*ec2.DescribeVolumesOutput, error) {
	return ec2.New(c.options).DescribeVolumes(ctx, in, o...)
}

func (c EC2) DescribeVpcAttribute(ctx context.Context, in *ec2.DescribeVpcAttributeInput, o ...option) (*ec2.DescribeVpcAttributeOutput, error) {
	return ec2.New(c.options).DescribeVpcAttribute(ctx, in, o...)
}

func (c EC2) DescribeVpcEndpoints(ctx context.Context, in *ec2.DescribeVpcEndpointsInput, o ...option) (*ec2.DescribeVpcEndpointsOutput, error) {
	return ec2.New(c.options).DescribeVpcEndpoints(ctx, in, o...)
}

func (c EC2) DescribeVpcs(ctx context.Context, in *ec2.DescribeVpcsInput, o ...option) (*ec2.DescribeVpcsOutput, error) {
	return ec2.New(c.options).DescribeVpcs(ctx, in, o...)
}

func (c EC2) DetachInternetGateway(ctx context.Context, in *ec2.DetachInternetGatewayInput, o ...option) (*ec2.DetachInternetGatewayOutput, error) {
	return ec2.New(c.options).DetachInternetGateway(ctx, in, o...)
}

func (c EC2) DisassociateRouteTable(ctx context.Context, in *ec2.DisassociateRouteTableInput, o ...option) (*ec2.DisassociateRouteTableOutput, error) {
	return ec2.New(c.options).DisassociateRouteTable(ctx, in, o...)
}

func (c EC2) GetEbsDefaultKmsKeyId(ctx context.Context, in *ec2.GetEbsDefaultKmsKeyIdInput, o ...option) (*ec2.GetEbsDefaultKmsKeyIdOutput, error) {
	return ec2.New(c.options).GetEbsDefaultKmsKeyId(ctx, in, o...)
}

func (c EC2) ReleaseAddress(ctx context.Context, in *ec2.ReleaseAddressInput, o ...option) (*ec2.ReleaseAddressOutput, error) {
	return ec2.New(c.options).ReleaseAddress(ctx, in, o...)
}

func (c EC2) RevokeSecurityGroupEgress(ctx context.Context, in *ec2.RevokeSecurityGroupEgressInput, o ...option) (*ec2.RevokeSecurityGroupEgressOutput, error) {
	return ec2.New(c.options).RevokeSecurityGroupEgress(ctx, in, o...)
}

func (c EC2) RevokeSecurityGroupIngress(ctx context.Context, in *ec2.RevokeSecurityGroupIngressInput, o ...option) (*ec2.RevokeSecurityGroupIngressOutput, error) {
	return ec2.New(c.options).RevokeSecurityGroupIngress(ctx, in, o...)
}

func (c EC2) StartInstances(ctx context.Context, in *ec2.StartInstancesInput, o ...option) (*ec2.StartInstancesOutput, error) {
	return ec2.New(c.options).StartInstances(ctx, in, o...)
}

func (c EC2) StopInstances(ctx context.Context, in *ec2.StopInstancesInput, o ...option) (*ec2.StopInstancesOutput, error) {
	return ec2.New(c.options).StopInstances(ctx, in, o...)
}

func (c EC2) TerminateInstances(ctx context.Context, in *ec2.TerminateInstancesInput, o ...option) (*ec2.TerminateInstancesOutput, error) {
	return ec2.New(c.options).TerminateInstances(ctx, in, o...)
}
