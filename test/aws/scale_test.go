//go:build e2e

package aws

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

const (
	oneWorker = "compute: [{name: worker, replicas: 1}]"
	twoPools  = "compute: [{name: worker, replicas: 2}, {name: batch, replicas: 1}]"
)

func assertDocumented(t *testing.T, proxy *moto.Proxy) {
	documented := documentedActions(t)
	assert.Empty(t, slices.DeleteFunc(proxy.Actions(), func(action string) bool { return slices.Contains(documented, action) }), "not in the policy")
}

// scale changes the pools of the cluster, and requires that the Nodes are then its instances.
func scale(t *testing.T, s stage, from, to string) inventory {
	before := s.inventory(t)
	proxy := s.endpoint.Proxy(t, simulator("", nil), quotas(nil))
	s.Env = proxy.Env()
	s.Edit("install-config.yaml", from, to)
	t.Log(s.Install("create", "cluster", "--timeout", "8m").OK(t))
	t.Log(proxy.Actions())
	assertDocumented(t, proxy)
	for _, action := range []string{"ec2:RunInstances", "ec2:StopInstances", "ec2:TerminateInstances", "s3:CreateBucket"} {
		assert.NotContains(t, proxy.Actions(), action, "neither a master nor a bootstrap resource is touched")
	}

	after := s.inventory(t)
	kept := func(worker server) bool { return slices.Contains(instanceIDs(after.servers), *worker.InstanceId) }
	assert.True(t, slices.ContainsFunc(before.named("-worker"), kept), "a worker stays")
	assertNodesAre(t, s, after)
	return after
}

func assertNodesAre(t *testing.T, s stage, found inventory) {
	var hostnames []string
	for _, server := range found.servers {
		hostnames = append(hostnames, "node/"+server.hostname())
	}
	assert.ElementsMatch(t, hostnames, strings.Fields(s.Kubectl("get", "nodes", "-o", "name").OK(t)))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=0", "nodes", "--all").OK(t)
}

func poolsGrow(t *testing.T, s stage) {
	after := scale(t, s, oneWorker, twoPools)
	assert.Len(t, after.named("-worker"), 2)
	require.Len(t, after.named("-batch"), 1)
	assert.Equal(t, s.Read("batch.ign"), string(after.named("-batch")[0].userData))
}

func poolsShrink(t *testing.T, s stage) {
	after := scale(t, s, retypedPools, oneRetypedWorker)
	assert.Len(t, after.named("-worker"), 1)
	assert.Len(t, after.servers, 4)
	assert.NotContains(t, strings.Join(s.endpoint.Census(t), "\n"), "-batch")
}

// workerIsReplaced ends an instance behind the installer's back, and its group makes another.
func workerIsReplaced(t *testing.T, s stage) {
	old := s.inventory(t).named("-worker")[0]
	_, err := autoscaling.NewFromConfig(s.endpoint.Config()).TerminateInstanceInAutoScalingGroup(t.Context(),
		&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: old.InstanceId, ShouldDecrementDesiredCapacity: new(false)})
	require.NoError(t, err)
	s.Kubectl("wait", "--for=condition=Ready=Unknown", "--timeout=3m", "node/"+old.hostname()).OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, 4, strings.Count(s.Kubectl("get", "nodes").OK(t), " Ready "))
	})
	s.Install("wait-for", "install-complete", "--timeout", "2m").OK(t)
}
