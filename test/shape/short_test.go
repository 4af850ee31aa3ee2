//go:build e2e

package shape

import (
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// TestShortShape is the part that `make test` runs: an add-on, a scale-up and a drain.
func TestShortShape(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("short", 1, 1))
	d.Create()

	d.Write(configFile, harness.LocalConfig("short", 1, 2)+"addons: [ingress]\n")
	added := d.Machine("worker-1")
	output := d.Apply()
	assert.Contains(t, output, "Plan: add "+added.Name()+" (pool worker)")
	assert.Contains(t, output, "Plan: create DaemonSet openshift-ingress/traefik")
	require.Equal(t, []string{"master-0", "worker-0", "worker-1"}, d.Nodes())

	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.Kubectl("cordon", d.Machine("worker-0").Name()).OK(t)
	d.Kubectl("create", "deployment", "web", "--image", harness.WorkloadImage).OK(t)
	d.Kubectl("expose", "deployment/web", "--port", "80", "--target-port", "8080").OK(t)
	d.Kubectl("create", "ingress", "shop", "--rule", "shop.apps.short.cluster.test/*=web:80").OK(t)
	shop := func() harness.Result {
		return harness.Shell(`curl -sS --max-time 5 --cacert "$1" --connect-to "::$2:" https://shop.apps.short.cluster.test`, caFile(t, d), d.Gateway().String())
	}
	servedFrom := func(m harness.Machine) {
		t.Helper()
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.Contains(t, shop().OK(t), "was called")
			assert.Equal(t, m.Name(), get(t, d, "pods", "{.items[*].spec.nodeName}"))
		})
	}
	servedFrom(added)
	t.Run("a worker passes TLS on, and has no way to a Secret", func(t *testing.T) { workerHasNoSecret(t, d.In(t), added) })
	d.Kubectl("uncordon", d.Machine("worker-0").Name()).OK(t)

	// A budget that allows no eviction shows that the pod is evicted, and does not just go with its machine.
	d.Kubectl("create", "poddisruptionbudget", "web", "--selector", "app=web", "--min-available", "1").OK(t)
	d.Edit(configFile, "replicas: 2", "replicas: 1")
	began := time.Now()
	job := d.Start("create", "cluster", "--timeout", "6m")
	refusals := func(t require.TestingT) float64 {
		found := regexp.MustCompile(`apiserver_request_total\{code="429".*subresource="eviction".* (\d+)`).FindStringSubmatch(d.Kubectl("get", "--raw", "/metrics").OK(t))
		require.NotNil(t, found)
		count, err := strconv.ParseFloat(found[1], 64)
		require.NoError(t, err)
		return count
	}
	harness.Eventually(t, func(t *assert.CollectT) { assert.Greater(t, refusals(t), 1.0) })
	servedFrom(added)
	assert.LessOrEqual(t, refusals(t), time.Since(began).Seconds()+1, "a drain waits between its tries")
	d.Kubectl("delete", "poddisruptionbudget/web").OK(t)
	assert.Contains(t, job.Wait().OK(t), "Plan: drain and delete "+added.Name()+" (pool worker)")
	assert.Equal(t, []string{"master-0", "worker-0"}, d.Nodes())
	assert.NoDirExists(t, string(added))
	servedFrom(d.Machine("worker-0"))

	d.Edit(configFile, "[ingress]", "[]")
	output = d.Apply()
	assert.Contains(t, output, "Plan: prune DaemonSet openshift-ingress/traefik")
	assert.Contains(t, output, "Plan: leave Namespace openshift-ingress")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Empty(t, d.Get(t, "pods", "{.items[*].metadata.name}", "-n", "openshift-ingress"))
		assert.NotZero(t, shop().Code)
		assert.NotContains(t, get(t, d, "clusteroperators", "{.items[*].metadata.name}"), "ingress")
	})
	d.Install("status", "--check").OK(t)
}
