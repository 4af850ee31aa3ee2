//go:build e2e

package aws

import (
	"context"
	"encoding/base64"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	dnstypes "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/installer/installer/test/internal/moto"
)

// inventory is what AWS would run, read from the API and not from Terraform's state.
type inventory struct {
	servers   []server
	rules     []ec2types.SecurityGroupRule
	balancers []balancer
	classics  []classictypes.LoadBalancerDescription
	volumes   []ec2types.Volume
	zones     []hostedZone
	// subnets has each subnet's range, by ID.
	subnets map[string]netip.Prefix
}

// server is a running instance.
type server struct {
	ec2types.Instance
	name     string
	groups   []string
	userData []byte
	// template is set for a member of an autoscaling group.
	template *ec2types.ResponseLaunchTemplateData
}

type balancer struct {
	elbtypes.LoadBalancer
	listeners []listener
}

type listener struct {
	port  int32
	group elbtypes.TargetGroup
	// targets are addresses or instance IDs.
	targets []string
}

type hostedZone struct {
	id, name string
	// vpcs is empty for a public zone.
	vpcs []string
	// aliases has the balancer that each name leads to.
	aliases map[string]string
}

func takeInventory(ctx context.Context, endpoint moto.Endpoint) (i inventory, err error) {
	compute := ec2.NewFromConfig(endpoint.Config())
	err = errors.Join(
		i.readServers(ctx, compute),
		i.readRules(ctx, compute),
		i.readBalancers(ctx, elb.NewFromConfig(endpoint.Config())),
		i.readClassics(ctx, classic.NewFromConfig(endpoint.Config())),
		i.readVolumes(ctx, compute),
		i.readZones(ctx, route53.NewFromConfig(endpoint.Config())),
		i.readSubnets(ctx, compute),
	)
	return i, err
}

func (i *inventory) readServers(ctx context.Context, client *ec2.Client) error {
	running, err := client.DescribeInstances(ctx, &ec2.DescribeInstancesInput{
		Filters: []ec2types.Filter{{Name: new("instance-state-name"), Values: []string{"running"}}},
	})
	if err != nil {
		return err
	}
	for _, reservation := range running.Reservations {
		for _, instance := range reservation.Instances {
			s, err := readServer(ctx, client, instance)
			if err != nil {
				return err
			}
			i.servers = append(i.servers, s)
		}
	}
	return nil
}

func readServer(ctx context.Context, client *ec2.Client, instance ec2types.Instance) (server, error) {
	tags := tagMap(instance.Tags)
	s := server{Instance: instance, name: tags["Name"]}
	attribute, err := client.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{
		InstanceId: instance.InstanceId, Attribute: ec2types.InstanceAttributeNameUserData,
	})
	if err != nil {
		return s, err
	}
	if s.userData, err = base64.StdEncoding.DecodeString(aws.ToString(attribute.UserData.Value)); err != nil {
		return s, err
	}
	for _, group := range instance.NetworkInterfaces[0].Groups {
		s.groups = append(s.groups, *group.GroupId)
	}

	// moto gives a group's instances little of their template.
	if id, ok := tags["aws:ec2launchtemplate:id"]; ok {
		versions, err := client.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
			LaunchTemplateId: &id, Versions: []string{tags["aws:ec2launchtemplate:version"]},
		})
		if err != nil {
			return s, err
		}
		s.template = versions.LaunchTemplateVersions[0].LaunchTemplateData
		s.groups = s.template.NetworkInterfaces[0].Groups
	}
	return s, nil
}

func (i *inventory) readRules(ctx context.Context, client *ec2.Client) error {
	listed, err := client.DescribeSecurityGroupRules(ctx, &ec2.DescribeSecurityGroupRulesInput{})
	if err == nil {
		i.rules = listed.SecurityGroupRules
	}
	return err
}

func (i *inventory) readSubnets(ctx context.Context, client *ec2.Client) error {
	listed, err := client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{})
	if err != nil {
		return err
	}
	i.subnets = map[string]netip.Prefix{}
	for _, subnet := range listed.Subnets {
		i.subnets[*subnet.SubnetId] = netip.MustParsePrefix(*subnet.CidrBlock)
	}
	return nil
}

func (i *inventory) readBalancers(ctx context.Context, client *elb.Client) error {
	listed, err := client.DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{})
	if err != nil {
		return err
	}
	for _, found := range listed.LoadBalancers {
		listeners, err := client.DescribeListeners(ctx, &elb.DescribeListenersInput{LoadBalancerArn: found.LoadBalancerArn})
		if err != nil {
			return err
		}
		b := balancer{LoadBalancer: found}
		for _, each := range listeners.Listeners {
			l, err := readListener(ctx, client, each)
			if err != nil {
				return err
			}
			b.listeners = append(b.listeners, l)
		}
		i.balancers = append(i.balancers, b)
	}
	return nil
}

func (i *inventory) readClassics(ctx context.Context, client *classic.Client) error {
	listed, err := client.DescribeLoadBalancers(ctx, &classic.DescribeLoadBalancersInput{})
	if err == nil {
		i.classics = listed.LoadBalancerDescriptions
	}
	return err
}

// readVolumes reads those of claims.
func (i *inventory) readVolumes(ctx context.Context, client *ec2.Client) error {
	listed, err := client.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{Filters: []ec2types.Filter{{Name: new("tag-key"), Values: []string{"CSIVolumeName"}}}})
	if err == nil {
		i.volumes = listed.Volumes
	}
	return err
}

func readListener(ctx context.Context, client *elb.Client, found elbtypes.Listener) (listener, error) {
	arn := found.DefaultActions[0].TargetGroupArn
	groups, err := client.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{TargetGroupArns: []string{aws.ToString(arn)}})
	if err != nil {
		return listener{}, err
	}
	targets, err := readTargets(ctx, client, arn)
	return listener{port: *found.Port, group: groups.TargetGroups[0], targets: targets}, err
}

func readTargets(ctx context.Context, client *elb.Client, group *string) (targets []string, err error) {
	health, err := client.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: group})
	if err != nil {
		return nil, err
	}
	for _, target := range health.TargetHealthDescriptions {
		targets = append(targets, *target.Target.Id)
	}
	return targets, nil
}

func (i *inventory) readZones(ctx context.Context, client *route53.Client) error {
	listed, err := client.ListHostedZones(ctx, &route53.ListHostedZonesInput{})
	if err != nil {
		return err
	}
	for _, found := range listed.HostedZones {
		details, err := client.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: found.Id})
		if err != nil {
			return err
		}
		records, err := client.ListResourceRecordSets(ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: found.Id})
		if err != nil {
			return err
		}
		zone := hostedZone{id: *found.Id, name: plainName(*found.Name), aliases: map[string]string{}}
		for _, vpc := range details.VPCs {
			zone.vpcs = append(zone.vpcs, aws.ToString(vpc.VPCId))
		}
		for _, record := range records.ResourceRecordSets {
			if record.Type == dnstypes.RRTypeA && record.AliasTarget != nil {
				zone.aliases[plainName(*record.Name)] = plainName(*record.AliasTarget.DNSName)
			}
		}
		i.zones = append(i.zones, zone)
	}
	return nil
}

// named returns the servers whose names end so.
func (i inventory) named(suffix string) []server {
	return slices.DeleteFunc(slices.Clone(i.servers), func(s server) bool { return !strings.HasSuffix(s.name, suffix) })
}

func plainName(name string) string {
	return strings.ReplaceAll(strings.TrimSuffix(name, "."), `\052`, "*")
}

func tagMap(tags []ec2types.Tag) map[string]string {
	values := map[string]string{}
	for _, tag := range tags {
		values[*tag.Key] = aws.ToString(tag.Value)
	}
	return values
}
