//go:build e2e

package aws

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	dnstypes "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/installer/installer/test/internal/moto"
)

const (
	demoDomain = "demo.example.com"
	anyPolicy  = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}`
)

// maker makes resources through the SDK, which takes seconds where OpenTofu takes minutes.
type maker struct {
	ctx context.Context
	// name starts the names of what is made.
	name string
	tags map[string]string

	ec2     *ec2.Client
	scaling *autoscaling.Client
	elb     *elb.Client
	classic *classic.Client
	iam     *iam.Client
	dns     *route53.Client
	s3      *s3.Client
}

// stranger makes resources that have no cluster's tag.
func stranger(t testing.TB, endpoint moto.Endpoint, name string) maker {
	c := endpoint.Config()
	return maker{
		t.Context(), name, map[string]string{"team": "a"}, ec2.NewFromConfig(c), autoscaling.NewFromConfig(c), elb.NewFromConfig(c),
		classic.NewFromConfig(c), iam.NewFromConfig(c), route53.NewFromConfig(c), s3.NewFromConfig(c),
	}
}

// owner makes resources that belong to a cluster.
func owner(t testing.TB, endpoint moto.Endpoint, infraID string) maker {
	return stranger(t, endpoint, infraID).with("kubernetes.io/cluster/"+infraID, "owned")
}

func (m maker) with(key, value string) maker {
	tags := map[string]string{key: value}
	maps.Copy(tags, m.tags)
	m.tags = tags
	return m
}

// made is for preparing a test, where a failure is the test's own bug.
func made[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func tagged[T any](m maker, tag func(key, value *string) T) (list []T) {
	for key, value := range m.tags {
		list = append(list, tag(&key, &value))
	}
	return list
}

func (m maker) ec2Tags() []ec2types.Tag {
	return tagged(m, func(k, v *string) ec2types.Tag { return ec2types.Tag{Key: k, Value: v} })
}

func (m maker) iamTags() []iamtypes.Tag {
	return tagged(m, func(k, v *string) iamtypes.Tag { return iamtypes.Tag{Key: k, Value: v} })
}

func (m maker) as(kind ec2types.ResourceType) []ec2types.TagSpecification {
	return []ec2types.TagSpecification{{ResourceType: kind, Tags: m.ec2Tags()}}
}

// network is a VPC with a private and a public subnet in each of three zones.
type network struct {
	vpc             *string
	private, public []string
}

func (m maker) network() network {
	n := network{vpc: made(m.ec2.CreateVpc(m.ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: m.as("vpc")})).Vpc.VpcId}
	made(m.ec2.ModifyVpcAttribute(m.ctx, &ec2.ModifyVpcAttributeInput{VpcId: n.vpc, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: new(true)}}))
	options := made(m.ec2.CreateDhcpOptions(m.ctx, &ec2.CreateDhcpOptionsInput{
		DhcpConfigurations: []ec2types.NewDhcpConfiguration{{Key: new("domain-name"), Values: []string{"ec2.internal"}}}, TagSpecifications: m.as("dhcp-options"),
	})).DhcpOptions.DhcpOptionsId
	made(m.ec2.AssociateDhcpOptions(m.ctx, &ec2.AssociateDhcpOptionsInput{DhcpOptionsId: options, VpcId: n.vpc}))
	gateway := made(m.ec2.CreateInternetGateway(m.ctx, &ec2.CreateInternetGatewayInput{TagSpecifications: m.as("internet-gateway")})).InternetGateway.InternetGatewayId
	made(m.ec2.AttachInternetGateway(m.ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: gateway, VpcId: n.vpc}))
	made(m.ec2.CreateVpcEndpoint(m.ctx, &ec2.CreateVpcEndpointInput{
		VpcId: n.vpc, VpcEndpointType: "Gateway", ServiceName: new("com.amazonaws." + moto.Region + ".s3"), TagSpecifications: m.as("vpc-endpoint"),
	}))
	for i, zone := range []string{"a", "b", "c"} {
		public := m.subnet(n, zone, 2*i, ec2.CreateRouteInput{GatewayId: gateway})
		nat := made(m.ec2.CreateNatGateway(m.ctx, &ec2.CreateNatGatewayInput{SubnetId: &public, AllocationId: m.address(), TagSpecifications: m.as("natgateway")}))
		n.public = append(n.public, public)
		n.private = append(n.private, m.subnet(n, zone, 2*i+1, ec2.CreateRouteInput{NatGatewayId: nat.NatGateway.NatGatewayId}))
	}
	return n
}

// address makes exactly one, since quotas count them. On busy cores the SDK now and then closes a connection
// while it reads the reply, and tries again. This call has no client token, so that makes a second.
func (m maker) address() *string {
	all := func() []ec2types.Address {
		return made(m.ec2.DescribeAddresses(m.ctx, &ec2.DescribeAddressesInput{})).Addresses
	}
	before := all()
	id := made(m.ec2.AllocateAddress(m.ctx, &ec2.AllocateAddressInput{TagSpecifications: m.as("elastic-ip")})).AllocationId
	for _, found := range all() {
		isOld := slices.ContainsFunc(before, func(old ec2types.Address) bool { return *old.AllocationId == *found.AllocationId })
		if !isOld && *found.AllocationId != *id {
			made(m.ec2.ReleaseAddress(m.ctx, &ec2.ReleaseAddressInput{AllocationId: found.AllocationId}))
		}
	}
	return id
}

func (m maker) subnet(n network, zone string, number int, route ec2.CreateRouteInput) string {
	subnet := made(m.ec2.CreateSubnet(m.ctx, &ec2.CreateSubnetInput{
		VpcId: n.vpc, AvailabilityZone: new(moto.Region + zone), CidrBlock: new(fmt.Sprintf("10.0.%d.0/24", number)), TagSpecifications: m.as("subnet"),
	})).Subnet.SubnetId
	route.RouteTableId = made(m.ec2.CreateRouteTable(m.ctx, &ec2.CreateRouteTableInput{VpcId: n.vpc, TagSpecifications: m.as("route-table")})).RouteTable.RouteTableId
	route.DestinationCidrBlock = new("0.0.0.0/0")
	made(m.ec2.CreateRoute(m.ctx, &route))
	made(m.ec2.AssociateRouteTable(m.ctx, &ec2.AssociateRouteTableInput{RouteTableId: route.RouteTableId, SubnetId: subnet}))
	return *subnet
}

func (m maker) securityGroup(n network, suffix string) *string {
	return made(m.ec2.CreateSecurityGroup(m.ctx, &ec2.CreateSecurityGroupInput{
		VpcId: n.vpc, GroupName: new(m.name + suffix), Description: &suffix, TagSpecifications: m.as("security-group"),
	})).GroupId
}

func (m maker) allow(group, from *string, port int32) {
	made(m.ec2.AuthorizeSecurityGroupIngress(m.ctx, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: group, TagSpecifications: m.as("security-group-rule"),
		IpPermissions: []ec2types.IpPermission{{IpProtocol: new("tcp"), FromPort: &port, ToPort: &port, UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: from, Description: &m.name}}}},
	}))
}

func (m maker) stockImage() *string {
	return made(m.ec2.DescribeImages(m.ctx, &ec2.DescribeImagesInput{Owners: []string{"075585003325"}})).Images[0].ImageId
}

func (m maker) instance(subnet string, group *string) ec2types.Instance {
	return made(m.ec2.RunInstances(m.ctx, &ec2.RunInstancesInput{
		ImageId: m.stockImage(), InstanceType: "m5.large", MinCount: new(int32(1)), MaxCount: new(int32(1)),
		SubnetId: &subnet, SecurityGroupIds: []string{*group}, TagSpecifications: m.as("instance"),
	})).Instances[0]
}

func (m maker) workers(n network, group *string) {
	template := made(m.ec2.CreateLaunchTemplate(m.ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &m.name, TagSpecifications: m.as("launch-template"),
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: m.stockImage(), InstanceType: "m5.large", SecurityGroupIds: []string{*group}},
	})).LaunchTemplate.LaunchTemplateId
	made(m.scaling.CreateAutoScalingGroup(m.ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &m.name, MinSize: new(int32(3)), MaxSize: new(int32(3)), VPCZoneIdentifier: new(strings.Join(n.private, ",")),
		LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: template, Version: new("1")},
		Tags: tagged(m, func(k, v *string) scalingtypes.Tag {
			return scalingtypes.Tag{Key: k, Value: v, PropagateAtLaunch: new(true)}
		}),
	}))
}

// balancer returns its DNS name and its target group.
func (m maker) balancer(n network, prefix string) (string, *string) {
	tags := tagged(m, func(k, v *string) elbtypes.Tag { return elbtypes.Tag{Key: k, Value: v} })
	name, port := prefix+m.name, int32(6443)
	b := made(m.elb.CreateLoadBalancer(m.ctx, &elb.CreateLoadBalancerInput{Name: &name, Type: "network", Subnets: n.public, Tags: tags})).LoadBalancers[0]
	group := made(m.elb.CreateTargetGroup(m.ctx, &elb.CreateTargetGroupInput{
		Name: &name, Protocol: "TCP", Port: &port, VpcId: n.vpc, TargetType: "ip", Tags: tags,
	})).TargetGroups[0].TargetGroupArn
	made(m.elb.CreateListener(m.ctx, &elb.CreateListenerInput{
		LoadBalancerArn: b.LoadBalancerArn, Protocol: "TCP", Port: &port, DefaultActions: []elbtypes.Action{{Type: "forward", TargetGroupArn: group}},
	}))
	return *b.DNSName, group
}

func (m maker) register(group, address *string) {
	made(m.elb.RegisterTargets(m.ctx, &elb.RegisterTargetsInput{TargetGroupArn: group, Targets: []elbtypes.TargetDescription{{Id: address}}}))
}

func (m maker) alias(zone, name, balancer string) {
	made(m.dns.ChangeResourceRecordSets(m.ctx, &route53.ChangeResourceRecordSetsInput{HostedZoneId: &zone, ChangeBatch: &dnstypes.ChangeBatch{
		Changes: []dnstypes.Change{{Action: "UPSERT", ResourceRecordSet: &dnstypes.ResourceRecordSet{
			Name: &name, Type: "A", AliasTarget: &dnstypes.AliasTarget{DNSName: &balancer, HostedZoneId: new("Z26RNL4JYFTOTI")},
		}}},
	}}))
}

func (m maker) privateZone(n network) string {
	id := path.Base(*made(m.dns.CreateHostedZone(m.ctx, &route53.CreateHostedZoneInput{
		Name: new(demoDomain), CallerReference: &m.name,
		HostedZoneConfig: &dnstypes.HostedZoneConfig{PrivateZone: true, Comment: &m.name}, VPC: &dnstypes.VPC{VPCId: n.vpc, VPCRegion: moto.Region},
	})).HostedZone.Id)
	made(m.dns.ChangeTagsForResource(m.ctx, &route53.ChangeTagsForResourceInput{
		ResourceType: "hostedzone", ResourceId: &id, AddTags: tagged(m, func(k, v *string) dnstypes.Tag { return dnstypes.Tag{Key: k, Value: v} }),
	}))
	return id
}

func (m maker) role(suffix string) {
	name := m.name + suffix
	made(m.iam.CreateRole(m.ctx, &iam.CreateRoleInput{RoleName: &name, AssumeRolePolicyDocument: new("{}"), Tags: m.iamTags()}))
	made(m.iam.CreateInstanceProfile(m.ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &name, Tags: m.iamTags()}))
	made(m.iam.AddRoleToInstanceProfile(m.ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &name, RoleName: &name}))
}

func (m maker) bucket(suffix string) {
	name := m.name + suffix
	made(m.s3.CreateBucket(m.ctx, &s3.CreateBucketInput{Bucket: &name, CreateBucketConfiguration: &s3types.CreateBucketConfiguration{
		Tags: tagged(m, func(k, v *string) s3types.Tag { return s3types.Tag{Key: k, Value: v} }),
	}}))
	made(m.s3.PutBucketVersioning(m.ctx, &s3.PutBucketVersioningInput{Bucket: &name, VersioningConfiguration: &s3types.VersioningConfiguration{Status: "Enabled"}}))
	for _, key := range []string{"a", "a", "b", "c"} {
		made(m.s3.PutObject(m.ctx, &s3.PutObjectInput{Bucket: &name, Key: &key, Body: strings.NewReader(key)}))
	}
	made(m.s3.DeleteObject(m.ctx, &s3.DeleteObjectInput{Bucket: &name, Key: new("c")}))
}

// cluster is the likeness of an installed cluster called demo.
type cluster struct {
	maker
	network
	masterGroup, apiTargets *string
	masters                 []ec2types.Instance
	// external is the DNS name of its public balancer.
	external string
}

func (m maker) cluster(n network) cluster {
	c := cluster{maker: m, network: n, masterGroup: m.securityGroup(n, "-master")}
	workerGroup := m.securityGroup(n, "-worker")
	m.allow(c.masterGroup, workerGroup, 6443)
	m.allow(workerGroup, c.masterGroup, 10250)
	m.allow(c.masterGroup, c.masterGroup, 2379)
	internal, targets := m.balancer(n, "int-")
	c.apiTargets = targets
	c.external, _ = m.balancer(n, "ext-")
	for _, subnet := range n.private {
		master := m.instance(subnet, c.masterGroup)
		m.register(targets, master.PrivateIpAddress)
		c.masters = append(c.masters, master)
	}
	m.workers(n, workerGroup)
	zone := m.privateZone(n)
	for name, balancer := range map[string]string{"api.": internal, "api-int.": internal, "*.apps.": c.external} {
		m.alias(zone, name+demoDomain, balancer)
	}
	m.role("-master")
	m.role("-worker")
	return c
}

func (c cluster) publish(zone string) {
	c.alias(zone, "api."+demoDomain, c.external)
	c.alias(zone, "*.apps."+demoDomain, "dualstack."+c.external+".")
}

func (c cluster) addBootstrap() {
	m := c.with("openshift-install/bootstrap", "true")
	group := m.securityGroup(c.network, "-bootstrap")
	m.allow(c.masterGroup, group, 22623)
	m.register(c.apiTargets, m.instance(c.public[0], group).PrivateIpAddress)
	m.role("-bootstrap")
	m.bucket("-bootstrap")
}

// addLeftovers makes what software in a cluster does, with the cluster's tag.
func (c cluster) addLeftovers() {
	made(c.ec2.CreateVolume(c.ctx, &ec2.CreateVolumeInput{AvailabilityZone: new(moto.Region + "a"), Size: new(int32(1)), TagSpecifications: c.as("volume")}))
	image := made(c.ec2.CopyImage(c.ctx, &ec2.CopyImageInput{Name: &c.name, SourceImageId: c.stockImage(), SourceRegion: new(moto.Region)})).ImageId
	made(c.ec2.CreateTags(c.ctx, &ec2.CreateTagsInput{Resources: []string{*image}, Tags: c.ec2Tags()}))
	made(c.classic.CreateLoadBalancer(c.ctx, &classic.CreateLoadBalancerInput{
		LoadBalancerName: &c.name, Subnets: c.public, SecurityGroups: []string{*c.securityGroup(c.network, "-service")},
		Listeners: []classictypes.Listener{{Protocol: new("TCP"), LoadBalancerPort: 80, InstancePort: new(int32(30080))}},
		Tags:      tagged(c.maker, func(k, v *string) classictypes.Tag { return classictypes.Tag{Key: k, Value: v} }),
	}))
	c.bucket("-registry")
	made(c.iam.CreateUser(c.ctx, &iam.CreateUserInput{UserName: &c.name, Tags: c.iamTags()}))
	made(c.iam.CreateAccessKey(c.ctx, &iam.CreateAccessKeyInput{UserName: &c.name}))
	for _, name := range []string{"a", "b", "c"} {
		made(c.iam.PutUserPolicy(c.ctx, &iam.PutUserPolicyInput{UserName: &c.name, PolicyName: &name, PolicyDocument: new(anyPolicy)}))
		made(c.iam.PutRolePolicy(c.ctx, &iam.PutRolePolicyInput{RoleName: new(c.name + "-worker"), PolicyName: &name, PolicyDocument: new(anyPolicy)}))
	}
	policy := made(c.iam.CreatePolicy(c.ctx, &iam.CreatePolicyInput{PolicyName: &c.name, PolicyDocument: new(anyPolicy)})).Policy.Arn
	made(c.iam.AttachRolePolicy(c.ctx, &iam.AttachRolePolicyInput{RoleName: new(c.name + "-worker"), PolicyArn: policy}))
	made(c.iam.AttachUserPolicy(c.ctx, &iam.AttachUserPolicyInput{UserName: &c.name, PolicyArn: policy}))
	made(c.iam.CreateGroup(c.ctx, &iam.CreateGroupInput{GroupName: &c.name}))
	made(c.iam.AddUserToGroup(c.ctx, &iam.AddUserToGroupInput{GroupName: &c.name, UserName: &c.name}))
}

// occupy puts one of each thing into a network.
func (m maker) occupy(n network) {
	group := m.securityGroup(n, "-group")
	gateway := made(m.ec2.DescribeInternetGateways(m.ctx, &ec2.DescribeInternetGatewaysInput{
		Filters: []ec2types.Filter{{Name: new("attachment.vpc-id"), Values: []string{*n.vpc}}},
	})).InternetGateways[0].InternetGatewayId
	m.instance(m.subnet(n, "a", 100, ec2.CreateRouteInput{GatewayId: gateway}), group)
	m.balancer(n, "own-")
	made(m.ec2.CreateNetworkInterface(m.ctx, &ec2.CreateNetworkInterfaceInput{SubnetId: &n.private[0], Groups: []string{*group}}))
	made(m.ec2.CreateNetworkAcl(m.ctx, &ec2.CreateNetworkAclInput{VpcId: n.vpc}))
}
