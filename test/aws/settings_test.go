//go:build e2e

package aws

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

const (
	volumeKey = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
	// awkwardTag has every kind of character that AWS takes.
	awkwardTag = `é 1_.:/=+-@`
)

// everyField is given the subnets, a security group, two target groups and an endpoint.
const everyField = `apiVersion: v1
baseDomain: example.com
metadata: {name: internal-tools}
publish: Internal
networking: {machineNetwork: [{cidr: 10.9.0.0/16}]}
platform:
  aws:
    region: us-east-1
    osImage: fedora-coreos-stable
    userTags: {costCenter: 7536, note: '%[7]s'}
    subnets: [%[1]s, %[2]s]
    serviceEndpoints:
    - {name: autoscaling, url: "%[6]s"}
    - {name: ec2, url: "%[6]s"}
    - {name: elasticloadbalancing, url: "%[6]s"}
    - {name: iam, url: "%[6]s"}
    - {name: kms, url: "%[6]s"}
    - {name: route53, url: "%[6]s"}
    - {name: s3, url: "%[6]s"}
    - {name: s3-control, url: "%[9]s"}
    - {name: servicequotas, url: "%[6]s"}
    - {name: sts, url: "%[6]s"}
    defaultMachinePlatform:
      additionalSecurityGroupIDs: [%[3]s]
      rootVolume: {size: 200, iops: 4000, kmsKeyARN: "%[8]s"}
controlPlane:
  replicas: 3
  platform: {aws: {type: m5.xlarge, targetGroupARNs: ["%[4]s"]}}
compute:
- name: spot
  replicas: 2
  platform:
    aws:
      type: c5.large
      zones: [us-east-1c]
      amiID: ami-0f1a0004
      rootVolume: {type: gp2}
      spotMarketOptions: {maxPrice: "0.25"}
      targetGroupARNs: ["%[5]s"]
- {name: later, replicas: 0}
`

// userNetwork is what a user has made before the cluster.
type userNetwork struct {
	vpc, securityGroup        string
	subnets                   []string
	ipTargets, instanceTarget *string
}

// outputs is outputs.json.
type outputs struct {
	VPC            string            `json:"vpc_id"`
	PrivateSubnets map[string]string `json:"private_subnet_ids"`
	SecurityGroups map[string]string `json:"security_group_ids"`
	Groups         []string          `json:"autoscaling_group_names"`
	APIHost        string            `json:"api_host"`
}

func TestEveryFieldReachesAWS(t *testing.T) {
	t.Parallel()
	endpoint := moto.Start(t, "127.0.0.1", stockImages(t)...)
	seed(t, endpoint)
	compute, balancing := ec2.NewFromConfig(endpoint.Config()), elb.NewFromConfig(endpoint.Config())
	own := makeUserNetwork(t, compute, balancing)
	// moto forgets some of what a root volume is asked to be.
	var launches sync.Map
	proxy := endpoint.Proxy(t, func(c moto.Call) *moto.Reply {
		if c.Action == "ec2:RunInstances" {
			launches.Store(c.Form.Get("InstanceType"), c.Form)
		}
		return nil
	})
	// The endpoints are in the config alone, so a call that ignored them would find no network.
	d := harness.NewDir(t, fmt.Sprintf(everyField, own.subnets[0], own.subnets[1], own.securityGroup, *own.ipTargets, *own.instanceTarget,
		proxy.Endpoint, awkwardTag, volumeKey, strings.Replace(string(proxy.Endpoint), "127.0.0.1", "127.0.0.1.test", 1)))
	d.Env = []string{"AWS_CONFIG_FILE=" + os.DevNull}
	d.Install("create", "manifests").OK(t)
	d.Edit("openshift/99_openshift-cluster-api_master-machines-2.yaml", "availabilityZone: us-east-1b", "availabilityZone: us-east-1c")
	made := provisionOnly(t, d)
	found, err := takeInventory(t.Context(), endpoint)
	require.NoError(t, err)

	assert.Subset(t, documentedActions(t), proxy.Actions())

	t.Run("the user's network", func(t *testing.T) {
		assert.Equal(t, own.vpc, made.VPC)
		assert.Equal(t, map[string]string{"us-east-1b": own.subnets[0], "us-east-1c": own.subnets[1]}, made.PrivateSubnets)
		subnets, err := compute.DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{
			Filters: []ec2types.Filter{{Name: new("vpc-id"), Values: []string{own.vpc}}},
		})
		require.NoError(t, err)
		require.Len(t, subnets.Subnets, 2)
		for _, subnet := range subnets.Subnets {
			assert.Equal(t, map[string]string{"kubernetes.io/cluster/" + d.InfraID(): "shared"}, tagMap(subnet.Tags))
		}
	})

	t.Run("nothing is public", func(t *testing.T) {
		require.Len(t, found.balancers, 1)
		assert.Equal(t, elbtypes.LoadBalancerSchemeEnumInternal, found.balancers[0].Scheme)
		assert.Len(t, found.balancers[0].listeners, 5)
		for _, zone := range found.zones {
			assert.Equal(t, len(zone.vpcs) == 0, len(zone.aliases) == 0, "only the private zone has records")
		}
		assert.Nil(t, found.named("-bootstrap")[0].PublicIpAddress)
		assert.Contains(t, d.Read("auth/kubeconfig"), "https://"+made.APIHost+":6443")
	})

	t.Run("masters", func(t *testing.T) {
		var addresses []string
		for n, zone := range []string{"us-east-1b", "us-east-1c", "us-east-1c"} {
			master := found.named(fmt.Sprint("-master-", n))[0]
			addresses = append(addresses, *master.PrivateIpAddress)
			assert.Equal(t, made.PrivateSubnets[zone], *master.SubnetId)
			assert.EqualValues(t, "m5.xlarge", master.InstanceType)
			assert.Equal(t, "ami-0fc00001", *master.ImageId)
			assert.ElementsMatch(t, []string{made.SecurityGroups["node"], made.SecurityGroups["master"], own.securityGroup}, master.groups)
			assert.Equal(t, ec2types.HttpTokensStateRequired, master.MetadataOptions.HttpTokens)
			assert.EqualValues(t, 1, *master.MetadataOptions.HttpPutResponseHopLimit)
			assert.Subset(t, tagMap(master.Tags), map[string]string{"costCenter": "7536", "note": awkwardTag})
			assert.Equal(t, d.Read("master.ign"), string(master.userData))
		}
		launch, _ := launches.Load("m5.xlarge")
		for key, want := range map[string]string{"VolumeSize": "200", "VolumeType": "gp3", "Iops": "4000", "Encrypted": "true", "KmsKeyId": volumeKey} {
			assert.Equal(t, want, launch.(url.Values).Get("BlockDeviceMapping.1.Ebs."+key), key)
		}
		targets, err := readTargets(t.Context(), balancing, own.ipTargets)
		require.NoError(t, err)
		assert.ElementsMatch(t, addresses, targets)
	})

	t.Run("compute pools", func(t *testing.T) {
		workers := found.named("-spot")
		require.Len(t, workers, 2)
		template := workers[0].template
		assert.Equal(t, d.Read("spot.ign"), string(workers[0].userData))
		assert.Equal(t, own.subnets[1], *workers[0].SubnetId)
		assert.EqualValues(t, "c5.large", template.InstanceType)
		assert.Equal(t, "ami-0f1a0004", *template.ImageId)
		assert.Equal(t, "0.25", *template.InstanceMarketOptions.SpotOptions.MaxPrice)
		assert.EqualValues(t, "required", template.MetadataOptions.HttpTokens)
		assert.EqualValues(t, 1, *template.MetadataOptions.HttpPutResponseHopLimit)
		assert.Contains(t, workers[0].groups, own.securityGroup)
		assert.Equal(t, "/dev/xvda", *template.BlockDeviceMappings[0].DeviceName)
		assert.Equal(t, &ec2types.LaunchTemplateEbsBlockDevice{
			VolumeSize: new(int32(200)), VolumeType: "gp2", Encrypted: new(true), KmsKeyId: new(volumeKey), DeleteOnTermination: new(true),
		}, template.BlockDeviceMappings[0].Ebs)
		targets, err := readTargets(t.Context(), balancing, own.instanceTarget)
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{*workers[0].InstanceId, *workers[1].InstanceId}, targets)

		assert.ElementsMatch(t, []string{d.InfraID() + "-spot", d.InfraID() + "-later"}, made.Groups)
		empty, err := autoscaling.NewFromConfig(endpoint.Config()).DescribeAutoScalingGroups(t.Context(),
			&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{d.InfraID() + "-later"}})
		require.NoError(t, err)
		assert.Empty(t, empty.AutoScalingGroups[0].Instances)
	})
}

func TestDryRunMakesNothing(t *testing.T) {
	t.Parallel()
	endpoint := moto.Start(t, "127.0.0.1", stockImages(t)...)
	seed(t, endpoint)
	d := harness.NewDir(t, config("dry", 3, 3))
	d.Env = endpoint.Env()

	plan := d.Install("create", "cluster", "--dry-run").OK(t)
	assert.Equal(t, 3, strings.Count(plan, "aws_nat_gateway."), plan)
	assert.Equal(t, 3, strings.Count(plan, "aws_instance.master"), plan)
	assert.Contains(t, plan, "aws_instance.bootstrap")

	tags, err := ec2.NewFromConfig(endpoint.Config()).DescribeTags(t.Context(), &ec2.DescribeTagsInput{})
	require.NoError(t, err)
	assert.Empty(t, tags.Tags)
}

// provisionOnly runs `create cluster` until all is made, and interrupts its wait for the machines.
func provisionOnly(t *testing.T, d *harness.Dir) outputs {
	return provisionThen(t, d, func(*os.Process) {})
}

func provisionThen(t testing.TB, d *harness.Dir, look func(installer *os.Process)) (made outputs) {
	var output strings.Builder
	create := d.Command("create", "cluster", "--timeout", "10m")
	create.Stderr = &output
	require.NoError(t, create.Start())
	ended := make(chan error, 1)
	go func() { ended <- create.Wait() }()
	for {
		select {
		case err := <-ended:
			require.FailNow(t, "create cluster ended early", "%v\n%s", err, &output)
		case <-time.After(time.Second):
		}
		if log, _ := os.ReadFile(d.Join(".openshift_install.log")); strings.Contains(string(log), "Waiting up to") {
			break
		}
	}
	look(create.Process)
	require.NoError(t, create.Process.Signal(os.Interrupt))
	require.EqualError(t, <-ended, "exit status 8", "%s", &output)
	require.NoError(t, json.Unmarshal([]byte(d.Read("outputs.json")), &made))
	return made
}

func makeUserNetwork(t *testing.T, compute *ec2.Client, balancing *elb.Client) (own userNetwork) {
	vpc, err := compute.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.9.0.0/16")})
	require.NoError(t, err)
	own.vpc = *vpc.Vpc.VpcId
	made(compute.ModifyVpcAttribute(t.Context(), &ec2.ModifyVpcAttributeInput{VpcId: &own.vpc, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: new(true)}}))
	for i, zone := range []string{"us-east-1b", "us-east-1c"} {
		subnet, err := compute.CreateSubnet(t.Context(), &ec2.CreateSubnetInput{
			VpcId: &own.vpc, AvailabilityZone: &zone, CidrBlock: new(fmt.Sprintf("10.9.%d.0/24", i)),
		})
		require.NoError(t, err)
		own.subnets = append(own.subnets, *subnet.Subnet.SubnetId)
	}
	group, err := compute.CreateSecurityGroup(t.Context(), &ec2.CreateSecurityGroupInput{VpcId: &own.vpc, GroupName: new("own"), Description: new("own")})
	require.NoError(t, err)
	own.securityGroup = *group.GroupId

	targetGroup := func(kind elbtypes.TargetTypeEnum) *string {
		made, err := balancing.CreateTargetGroup(t.Context(), &elb.CreateTargetGroupInput{
			Name: new("own-" + string(kind)), VpcId: &own.vpc, Protocol: "TCP", Port: new(int32(30080)), TargetType: kind,
		})
		require.NoError(t, err)
		return made.TargetGroups[0].TargetGroupArn
	}
	own.ipTargets, own.instanceTarget = targetGroup("ip"), targetGroup("instance")
	return own
}
