//go:build e2e

package aws

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	awsplatform "github.com/installer/installer/pkg/platform/aws"
	"github.com/installer/installer/pkg/terraform"
	"github.com/installer/installer/test/internal/moto"
)

func machineSpec(instanceType string) json.RawMessage {
	return fmt.Appendf(nil, `{"apiVersion": "machine.openshift.io/v1beta1", "kind": "AWSMachineProviderConfig", "instanceType": %q,
		"placement": {"availabilityZone": "us-east-1a"}, "blockDevices": [{"ebs": {"volumeSize": 120, "volumeType": "gp3"}}]}`, instanceType)
}

func machineSet(pool string, replicas int, instanceType string) api.MachineSet {
	return api.MachineSet{Name: "demo-x7k2p-" + pool, Pool: pool, Replicas: replicas, Spec: machineSpec(instanceType)}
}

// runningCluster is one of a master and a worker that is past its bootstrap, so that it needs no release.
func runningCluster(t *testing.T, p *awsplatform.Platform) platform.Cluster {
	parsed, _, err := installconfig.Parse([]byte(config("demo", 1, 1)))
	require.NoError(t, err)
	cluster := platform.Cluster{
		Dir: t.TempDir(), Config: parsed, Site: made(p.Site(t.Context(), parsed, api.Site{})), BootstrapGone: true,
		Metadata: api.Metadata{InfraID: "demo-x7k2p", ClusterID: "5f0c1d52-6a0e-4c57-9d0b-1f6f1c0b7a11"},
		Machines: []api.Machine{{Name: "demo-x7k2p-master-0", Pool: api.MasterPool, Spec: machineSpec("m5.large")}},
		Sets:     []api.MachineSet{machineSet("worker", 1, "m5.large")},
	}
	p.Describe(parsed, &cluster.Metadata)
	for _, pool := range []string{"master", "worker", "batch", "gpu"} {
		require.NoError(t, os.WriteFile(filepath.Join(cluster.Dir, pool+".ign"), []byte("config of "+pool), 0o600))
	}
	return cluster
}

// forgetNodeAPI makes a state like one from before the route to the node API existed.
func forgetNodeAPI(t *testing.T, dir string) {
	path := filepath.Join(dir, terraform.ClusterState)
	var state map[string]any
	require.NoError(t, json.Unmarshal(made(os.ReadFile(path)), &state))
	forgotten := 0
	for _, each := range state["resources"].([]any) {
		resource := each.(map[string]any)
		resource["instances"] = slices.DeleteFunc(resource["instances"].([]any), func(instance any) bool {
			key := fmt.Sprint(instance.(map[string]any)["index_key"])
			found := key == "node" && strings.HasPrefix(resource["type"].(string), "aws_lb") ||
				slices.Contains([]string{"node API", "node balancer to master", "19531 from anywhere", "demo-x7k2p-master-0 node"}, key)
			if found {
				forgotten++
			}
			return found
		})
	}
	require.Equal(t, 6, forgotten)
	require.NoError(t, os.WriteFile(path, made(json.Marshal(state)), 0o600))
}

// TestSingleMachines calls the platform itself, since the installer changes only a cluster that has come up.
func TestSingleMachines(t *testing.T) {
	endpoint := moto.Start(t, "127.0.0.1", stockImages(t)...)
	seed(t, endpoint)
	proxy := endpoint.Proxy(t, simulator("", nil), quotas(nil),
		moto.FailOnce("autoscaling:TerminateInstanceInAutoScalingGroup", http.StatusBadRequest, "ScalingActivityInProgress"),
		moto.FailOnce("autoscaling:UpdateAutoScalingGroup", http.StatusInternalServerError, "ResourceContention"))
	for _, setting := range proxy.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	log, _ := test.NewNullLogger()
	ctx, p := t.Context(), awsplatform.New(log, nil)
	provision := func(cluster platform.Cluster) {
		t.Helper()
		require.NoError(t, p.Check(ctx, cluster))
		_, err := p.Provision(ctx, cluster)
		require.NoError(t, err)
	}
	original := runningCluster(t, p)
	early, stale := original, original
	early.Dir, stale.Dir, early.BootstrapGone = t.TempDir(), t.TempDir(), false
	machines := func() []platform.Machine { return made(p.Machines(ctx, early)) }
	require.NoError(t, os.CopyFS(early.Dir, os.DirFS(original.Dir)))
	provision(original)
	require.NoError(t, os.CopyFS(stale.Dir, os.DirFS(original.Dir)))
	forgetNodeAPI(t, stale.Dir)

	t.Log("The original adds two pools")
	original.Sets = []api.MachineSet{machineSet("worker", 2, "m5.large"), machineSet("batch", 1, "m5.large"), machineSet("gpu", 1, "m5.large")}
	provision(original)
	all := machines()
	require.Len(t, all, 5)
	master := all[slices.IndexFunc(all, func(m platform.Machine) bool { return m.Group == "" })]
	assert.Equal(t, "demo-x7k2p-master-0", master.Name)

	t.Log("A copy from before the install is refused, and starts machines")
	require.ErrorContains(t, p.Check(ctx, early), "bring that file")
	require.NoError(t, os.WriteFile(filepath.Join(early.Dir, "terraform.applying"), nil, 0o600))
	_, err := p.Provision(ctx, early)
	require.ErrorContains(t, err, "bring that file")
	require.ErrorContains(t, p.DeleteWorker(ctx, early, master), "no worker")
	masterID := *made(takeInventory(ctx, endpoint)).named("-master-0")[0].InstanceId
	made(ec2.NewFromConfig(endpoint.Config()).StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: []string{masterID}}))
	assert.True(t, slices.ContainsFunc(machines(), func(m platform.Machine) bool { return m.Name == master.Name && !m.Running }))
	assert.Equal(t, []string{master.Name}, made(p.Start(ctx, early)))
	assert.Empty(t, made(p.Start(ctx, early)))

	t.Log("No group replaces the instances of a stopped cluster")
	suspended := func() (count int) {
		for _, g := range made(autoscaling.NewFromConfig(endpoint.Config()).DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{})).AutoScalingGroups {
			count += len(g.SuspendedProcesses)
		}
		return count
	}
	always := suspended()
	require.NoError(t, p.Stop(ctx, early, all))
	assert.Equal(t, always+6, suspended())
	assert.Len(t, made(p.Start(ctx, early)), 5)
	assert.Equal(t, always, suspended())

	t.Log("A stale copy takes over, with fewer workers of another type, a pool that its state lacks, and without another")
	stale.Sets = []api.MachineSet{machineSet("worker", 1, "c5.large"), machineSet("batch", 1, "m5.large")}
	require.NoError(t, os.WriteFile(filepath.Join(stale.Dir, "worker.ign"), []byte("a later config"), 0o600))
	provision(stale)
	require.ElementsMatch(t, all, machines())

	t.Log("No plan deletes a master")
	renamed := stale
	renamed.Machines = []api.Machine{{Name: "demo-x7k2p-master-9", Pool: api.MasterPool, Spec: machineSpec("m5.large")}}
	_, err = p.Provision(ctx, renamed)
	require.ErrorContains(t, err, `would delete aws_instance.master["demo-x7k2p-master-0"]`)

	t.Log("Deleted workers come back with the new settings, and the removed pool's group goes")
	for _, m := range all {
		if m.Group == "demo-x7k2p-worker" || m.Group == "demo-x7k2p-gpu" {
			require.NoError(t, p.DeleteWorker(ctx, stale, m))
			require.NoError(t, p.DeleteWorker(ctx, stale, m))
		}
	}
	require.Len(t, machines(), 2)
	// A group of the user's own has the cluster's tag, so that destroy removes it.
	user := owner(t, endpoint, "demo-x7k2p")
	user.name = "theirs"
	network := stranger(t, endpoint, "theirs").network()
	user.workers(network, user.securityGroup(network, "-group"))
	provision(stale)
	assert.Len(t, machines(), 3)
	groups := made(autoscaling.NewFromConfig(endpoint.Config()).DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{}))
	assert.Len(t, groups.AutoScalingGroups, 3, "worker, batch and the user's")
	assert.NotContains(t, strings.Join(endpoint.Census(t), "\n"), "-gpu")
	made(user.scaling.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &user.name, ForceDelete: new(true)}))
	workers := made(takeInventory(ctx, endpoint)).named("-worker")
	require.Len(t, workers, 1)
	assert.EqualValues(t, "c5.large", workers[0].InstanceType)
	assert.Equal(t, "a later config", string(workers[0].userData))

	t.Log("The original, whose state has a group too many, changes no machine")
	original.Sets, all = stale.Sets, machines()
	provision(original)
	assert.ElementsMatch(t, all, machines())

	t.Log("A new pool gets a new zone")
	far := machineSet("gpu", 1, "m5.large")
	far.Spec = bytes.Replace(far.Spec, []byte("us-east-1a"), []byte("us-east-1d"), 1)
	original.Sets = append(original.Sets, far)
	provision(original)
	assert.Subset(t, machines(), all)
	found := made(takeInventory(ctx, endpoint))
	require.Len(t, found.named("-gpu"), 1)
	assert.Equal(t, "us-east-1d", *found.named("-gpu")[0].Placement.AvailabilityZone)
	for _, b := range found.balancers {
		assert.True(t, b.serves("us-east-1d"), *b.LoadBalancerName)
	}
	_, err = p.Provision(ctx, stale)
	require.ErrorContains(t, err, "does not know of subnet")
	assertDocumented(t, proxy)
}
