//go:build e2e

package shape

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func curl(args ...string) harness.Result {
	return harness.Run(exec.Command("curl", append([]string{"--silent", "--show-error", "--fail", "--max-time", "2"}, args...)...))
}

func awaitAnswer(t *testing.T, args ...string) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, curl(args...).OK(t), "was called") })
}

const serviceAddress = "{.status.loadBalancer.ingress[0].ip}"

// TestShortChart installs a chart with Helm on the cluster of `make cluster`.
func TestShortChart(t *testing.T) {
	before := harness.Host(t)
	example, err := os.ReadFile("../../docs/examples/local.yaml")
	require.NoError(t, err)
	d := harness.NewDir(t, string(example))
	d.Edit(configFile, "      ports:\n", "      ports:\n      - {hostPort: 9000, nodePort: 30080}\n")
	assert.Contains(t, d.Create().Output, "answers at http://NAME.apps.localhost:9080 and https://NAME.apps.localhost:9443")
	assert.Contains(t, d.Install("load", "image", harness.WorkloadArchive(t)).OK(t), "Loaded "+harness.WorkloadImage)

	helm := exec.Command("helm", "install", "shop", "testdata/chart", "--set", "image="+harness.WorkloadImage, "--wait", "--timeout", "2m")
	helm.Env = append(os.Environ(), "KUBECONFIG="+d.Join("auth/kubeconfig"), "HOME="+t.TempDir())
	harness.Run(helm).OK(t)
	balanced := "http://" + get(t, d, "service/shop", serviceAddress) + ":8000"
	answers := func() {
		awaitAnswer(t, balanced)
		awaitAnswer(t, "http://localhost:9000")
		awaitAnswer(t, "http://shop.apps.localhost:9080")
		awaitAnswer(t, "--cacert", d.Join("auth/ca.crt"), "https://shop.apps.localhost:9443")
	}
	answers()
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.NotZero(t, d.GetFrom("shop-0", "http://"+get(t, d, "pod/shop-controller", "{.status.podIP}")+":8080").Code, "the policies hold")
	})
	assert.Contains(t, d.GetFrom("shop-controller", "http://shop:8000").OK(t), "shop-0 was called")
	d.Kubectl("exec", "shop-0", "--", "/workload", "put", "/data/order", "two pears").OK(t)

	d.Install("stop", "cluster").OK(t)
	assert.Contains(t, d.Install("status").OK(t), "stopped")
	assert.Regexp(t, d.InfraID()+` +\S+ +stopped +`+d.Path, d.Install("list", "clusters").OK(t))
	config := d.Read(configFile)
	d.Write(configFile, config+"an edit: [that is not finished\n")
	t.Log(d.Install("start", "cluster").OK(t))
	d.Write(configFile, config)
	answers()
	assert.Equal(t, "two pears", d.GetFrom("shop-0", "/data/order").OK(t))

	d.Write(configFile, config+"compute: [{name: worker, replicas: 0}]\n")
	refused := d.TryApply()
	assert.Regexp(t, `(?s)worker-0 holds the data of these volumes.*--yes`, refused.Output)
	assert.NotZero(t, refused.Code)
	assert.Equal(t, []string{"master-0", "worker-0"}, d.Nodes())

	d.Write(configFile, config)
	assert.Contains(t, d.Install("replace", "machine", "worker-0", "--yes", "--timeout", "3m").OK(t), "(default/data-shop-0)")
	d.Kubectl("delete", "pvc/data-shop-0", "pod/shop-0").OK(t)
	awaitAnswer(t, balanced)

	d.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
}

func TestAnAddressMovesWhenItsNodeDies(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("moves", 1, 2))
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.StartPod("web", onNode(d, "master-0"))
	d.Kubectl("label", d.Machine("master-0").Node(), "node.kubernetes.io/exclude-from-external-load-balancers=").OK(t)
	d.Kubectl("patch", "service/web", "--patch", `{"spec": {"type": "LoadBalancer"}}`).OK(t)

	base := d.Read(configFile)
	d.Write(configFile, base+"addons: [loadbalancer, storage]\nkubernetes: {controlPlaneTaint: control-plane}\n")
	d.Apply()
	const taints = "{.spec.taints[*].key}"
	assert.Equal(t, "node-role.kubernetes.io/control-plane", get(t, d, d.Machine("master-0").Node(), taints))
	address := get(t, d, "service/web", serviceAddress)
	awaitAnswer(t, "http://"+address)

	holder := "worker-0"
	if harness.Shell(`ip neigh show "$1" | grep -q "$2"`, address, d.Machine("worker-1").Exec("cat", "/sys/class/net/eth0/address").OK(t)[:17]).Code == 0 {
		holder = "worker-1"
	}
	d.Machine(holder).PowerOff(t)
	require.NotZero(t, curl("http://"+address).Code, "that node had the address")
	awaitAnswer(t, "http://"+address)
	assert.Equal(t, "True", get(t, d, d.Machine(holder).Node(), `{.status.conditions[?(@.type=="Ready")].status}`), "the move does not wait for the API")

	d.Write(configFile, base)
	d.Apply()
	assert.Empty(t, get(t, d, "service/web", serviceAddress))
	assert.Equal(t, "node-role.kubernetes.io/master", get(t, d, d.Machine("master-0").Node(), taints))
	assert.NotRegexp(t, "storage|loadbalancer", d.Kubectl("get", "clusteroperators,storageclasses", "-o", "name").OK(t))
}
