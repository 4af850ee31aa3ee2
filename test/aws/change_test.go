//go:build e2e

package aws

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

const (
	editedWorkers    = "compute: [{name: worker, replicas: 2, labels: {example.com/tier: web}, kubelet: {maxPods: 77}}, {name: batch, replicas: 1}]"
	retypedPools     = "compute: [{name: worker, replicas: 2, platform: {aws: {type: c5.large}}}, {name: batch, replicas: 1}]"
	oneRetypedWorker = "compute: [{name: worker, replicas: 1, platform: {aws: {type: c5.large}}}]"
)

func instanceIDs(servers []server) (ids []string) {
	for _, s := range servers {
		ids = append(ids, *s.InstanceId)
	}
	return ids
}

// poolIsEdited reaches the workers through the public balancer and a master, as far as the security groups allow.
func poolIsEdited(t *testing.T, s stage) {
	before := s.inventory(t)
	stale := s.In(t)
	stale.Path = filepath.Join(t.TempDir(), "copy")
	harness.Shell(`cp -a "$1" "$2"`, s.Path, stale.Path).OK(t)

	s.Edit("install-config.yaml", twoPools, editedWorkers)
	assert.Contains(t, s.Install("create", "cluster", "--timeout", "6m").OK(t), "Plan: ")
	for _, worker := range before.named("-worker") {
		s.Kubectl("wait", "--for=jsonpath={.status.capacity.pods}=77", "--timeout=1m", "node/"+worker.hostname()).OK(t)
	}
	assert.Len(t, strings.Fields(s.Kubectl("get", "nodes", "--selector", "example.com/tier=web", "-o", "name").OK(t)), 2)

	stale.Edit("install-config.yaml", twoPools, oneWorker)
	refused := stale.Install("create", "cluster", "--timeout", "2m")
	assert.Equal(t, 1, refused.Code, refused.Output)
	assert.Contains(t, refused.Output, "--take-over")
	assert.ElementsMatch(t, instanceIDs(before.servers), instanceIDs(s.inventory(t).servers))
}

func workersAreReplacedInTurn(t *testing.T, s stage) {
	before := s.inventory(t)
	// Each deletion must find the other worker there and its Node ready, whether that is the old one or the new.
	proxy := s.endpoint.Proxy(t, simulator("", nil), quotas(nil), func(c moto.Call) *moto.Reply {
		if c.Action == "autoscaling:TerminateInstanceInAutoScalingGroup" {
			found, err := takeInventory(t.Context(), s.endpoint)
			assert.NoError(t, err)
			others := slices.DeleteFunc(found.named("-worker"), func(w server) bool { return *w.InstanceId == c.Form.Get("InstanceId") })
			if assert.Len(t, others, 1) {
				assert.Contains(t, s.Kubectl("get", "node", others[0].hostname()).Output, " Ready ")
			}
		}
		return nil
	})
	s.Env = proxy.Env()
	s.Edit("install-config.yaml", editedWorkers, retypedPools)
	t.Log(s.Install("create", "cluster", "--timeout", "12m").OK(t))
	assertDocumented(t, proxy)

	after := s.inventory(t)
	require.Len(t, after.named("-worker"), 2)
	for _, worker := range after.named("-worker") {
		assert.NotContains(t, instanceIDs(before.servers), *worker.InstanceId)
		assert.EqualValues(t, "c5.large", worker.InstanceType)
	}
	assert.Subset(t, instanceIDs(after.servers), instanceIDs(slices.Concat(before.named("-batch"), before.named("-master-0"))))
	assertNodesAre(t, s, after)
}
