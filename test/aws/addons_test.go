//go:build e2e

package aws

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

// TestAddons runs the real cloud controller and EBS driver against moto.
func TestAddons(t *testing.T) {
	text := strings.Replace(config("check", 1, 2), "addons: []", harness.OldestMinor+"addons: [ingress]", 1)
	// A volume stays in its zone.
	s := newStage(t, strings.Replace(text, "replicas: 2", "replicas: 2, platform: {aws: {zones: [us-east-1a]}}", 1))
	before := s.endpoint.Census(t)
	s.install(t)
	require.Empty(t, rightsOf(t, s, "master"))
	controllers := s.endpoint.Proxy(t)
	turnOnAddons(t, s, controllers)

	check := exec.Command("./check.sh", "example.com", moto.Region)
	check.Env = slices.Concat(os.Environ(), s.Env, []string{"DIR=" + s.Path, "INSTALLER=" + harness.Installer(t), "KEEP=1"})
	output := harness.Run(check).OK(t)
	t.Log(output)
	assert.Contains(t, output, "out of its load balancers")
	assert.Contains(t, output, " v1.34.")
	assertVolumeIsMounted(t, s)
	assertTargetsAreBack(t, s)

	s.Kubectl("delete", "--timeout=2m", "service/shop").OK(t)
	assert.Empty(t, s.inventory(t).classics)
	// These two are left for destroy.
	for name, annotations := range map[string]string{"classic": "", "network": `"service.beta.kubernetes.io/aws-load-balancer-type": "nlb"`} {
		s.Kubectl("expose", "deployment/shop", "--name", name, "--type=LoadBalancer", "--port=8000", "--overrides", `{"metadata": {"annotations": {`+annotations+`}}}`).OK(t)
		s.Kubectl("wait", "--for=jsonpath={.status.loadBalancer.ingress[0].hostname}", "--timeout=2m", "service/"+name).OK(t)
	}
	t.Log(controllers.Actions())
	assert.Subset(t, rightsOf(t, s, "master"), controllers.Actions())
	assert.Empty(t, rightsOf(t, s, "worker"))

	deleted, kept := *volumeOf(t, s, "data-db-0").VolumeId, *volumeOf(t, s, "archive-db-0").VolumeId
	listed := s.Install("destroy", "cluster", "--dry-run").OK(t)
	assert.Contains(t, listed, "\nvolume "+deleted+" (claim default/data-db-0)")
	spared := "the cluster's tag on retained volume " + kept + " (claim default/archive-db-0)"
	assert.Contains(t, listed, spared)
	assert.Contains(t, s.Install("destroy", "cluster").OK(t), spared)
	assert.NotContains(t, s.Install("list", "clusters", "--platform", "aws", "--region", moto.Region).OK(t), "check-")
	_, err := ec2.NewFromConfig(s.endpoint.Config()).DeleteVolume(t.Context(), &ec2.DeleteVolumeInput{VolumeId: &kept})
	require.NoError(t, err, "the retained volume is still there")
	requireSame(t, before, s.endpoint.Census(t))
}

// turnOnAddons gives the controllers what they would ask the metadata service, which the rehearsal lacks: keys, and their VPC.
func turnOnAddons(t *testing.T, s stage, proxy *moto.Proxy) {
	s.KubectlIn(fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "aws-environment", "namespace": "kube-system"}, "stringData": {
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_ENDPOINT_URL": %q}}`, proxy.Endpoint),
		"create", "-f", "-").OK(t)
	s.Edit(harness.ConfigFile, "[ingress]", "[ingress, loadbalancer, storage]")
	allowed := s.Env
	s.Env = s.endpoint.Proxy(t, simulator("", map[string]string{"iam:PutRolePolicy": ""}), quotas(nil)).Env()
	assert.Contains(t, s.TryApply().Output, "lacks iam:PutRolePolicy")
	s.Env = allowed
	create := s.Start("create", "cluster", "--timeout", "5m")

	const name = "aws-cloud-controller-manager"
	s.Kubectl("-n", "kube-system", "wait", "--for=create", "--timeout=5m", "configmap/"+name).OK(t)
	master := s.inventory(t).named("-master-0")[0]
	settings := s.Get(t, "configmap/"+name, `{.data.cloud\.conf}`, "-n", "kube-system") + "VPC = " + *master.VpcId + "\nSubnetID = " + *master.SubnetId + "\n"
	s.Kubectl("-n", "kube-system", "patch", "configmap/"+name, "--patch", fmt.Sprintf(`{"data": {"cloud.conf": %q}}`, settings)).OK(t)
	s.Kubectl("-n", "kube-system", "delete", "pods", "--selector", "k8s-app="+name).OK(t)
	t.Log(create.Wait().OK(t))
	s.Kubectl("wait", "--for=condition=Available", "clusteroperator/loadbalancer", "clusteroperator/storage").OK(t)
}

// rightsOf returns the actions in a role's own policies.
func rightsOf(t *testing.T, s stage, role string) (actions []string) {
	client, name := iam.NewFromConfig(s.endpoint.Config()), s.InfraID()+"-"+role
	listed, err := client.ListRolePolicies(t.Context(), &iam.ListRolePoliciesInput{RoleName: &name})
	require.NoError(t, err)
	for _, policy := range listed.PolicyNames {
		found, err := client.GetRolePolicy(t.Context(), &iam.GetRolePolicyInput{RoleName: &name, PolicyName: &policy})
		require.NoError(t, err)
		text, err := url.QueryUnescape(*found.PolicyDocument)
		require.NoError(t, err)
		var document struct{ Statement []struct{ Action []string } }
		require.NoError(t, json.Unmarshal([]byte(text), &document))
		for _, statement := range document.Statement {
			actions = append(actions, statement.Action...)
		}
	}
	return actions
}

func volumeOf(t *testing.T, s stage, claim string) ec2types.Volume {
	volumes := s.inventory(t).volumes
	i := slices.IndexFunc(volumes, func(v ec2types.Volume) bool { return tagMap(v.Tags)["kubernetes.io/created-for/pvc/name"] == claim })
	require.NotEqual(t, -1, i, claim)
	return volumes[i]
}

func assertVolumeIsMounted(t *testing.T, s stage) {
	node, volume := s.Get(t, "pod/db-0", "{.spec.nodeName}"), volumeOf(t, s, "data-db-0")
	assert.True(t, *volume.Encrypted)
	assert.Equal(t, ec2types.VolumeTypeGp3, volume.VolumeType)
	require.Len(t, volume.Attachments, 1)
	assert.Contains(t, s.Get(t, "node/"+node, "{.spec.providerID}"), *volume.Attachments[0].InstanceId)
	assert.Contains(t, s.machines.Exec(node, "findmnt", "--types", "ext4", "--source", *volume.Attachments[0].Device).OK(t), "/pods/")
}

func assertTargetsAreBack(t *testing.T, s stage) {
	found := s.inventory(t)
	require.Len(t, found.classics, 1)
	assert.Len(t, found.classics[0].Instances, 3)
	for _, b := range found.balancers {
		for _, l := range b.listeners {
			if l.port == 80 || l.port == 443 {
				assert.ElementsMatch(t, instanceIDs(found.named("-worker")), l.targets)
			}
		}
	}
}
