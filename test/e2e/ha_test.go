//go:build e2e

package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestHighlyAvailableCluster(t *testing.T) {
	before := harness.Host(t)
	d := harness.NewDir(t, harness.LocalConfig("ha", 3, 2))
	output := d.Create().Output
	assert.Contains(t, output, "export KUBECONFIG='"+d.Join("auth/kubeconfig")+"'")
	require.NotEqual(t, before, harness.Host(t), "the check for leaks sees nothing")
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)

	for _, step := range []struct {
		name string
		test func(*testing.T, *harness.Dir)
	}{
		{"the bootstrap machine is gone", bootstrapIsGone},
		{"nodes are Ready in their roles", nodesHaveRoles},
		{"etcd has three voting members", etcdHasThreeVoters},
		{"oc prints its usual columns", ocPrintsColumns},
		{"pods reach each other and a Service", podsTalk},
		{"the config server wants a live token", configServerWantsToken},
		{"a worker token cannot become another node", workerTokenIsConfined},
		{"a node is confined to itself", nodeIsConfined},
		{"ports are closed to strangers", portsAreClosed},
		{"secrets are encrypted at rest", secretsAreEncrypted},
		{"the kubeadmin password works until revoked", kubeadminPassword},
		{"no secret is in a log", logsHoldNoSecret},
		{"a dead master costs no writes", masterDies},
	} {
		t.Run(step.name, func(t *testing.T) { step.test(t, d.In(t)) })
	}

	first := d.InfraID()
	assert.Contains(t, d.Install("destroy", "cluster").OK(t), "Uninstallation complete!")
	harness.AssertNoTrace(t, before)

	d.Create()
	assert.NotEqual(t, first, d.InfraID())
	d.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
}

func bootstrapIsGone(t *testing.T, d *harness.Dir) {
	assert.NoDirExists(t, string(d.Machine("bootstrap")))
	assert.DirExists(t, string(d.Machine("master-0")))
	assert.Equal(t, "complete", d.Kubectl("-n", "kube-system", "get", "configmap", "bootstrap", "-o", "jsonpath={.data.status}").OK(t))
	d.Kubectl("-n", "kube-system", "get", "event", "bootstrap-complete").OK(t)

	d.Create()
	assert.NoDirExists(t, string(d.Machine("bootstrap")), "a second run brought it back")
}

func nodesHaveRoles(t *testing.T, d *harness.Dir) {
	nodes := d.Kubectl("get", "nodes", "--no-headers").OK(t)
	assert.Equal(t, 5, strings.Count(nodes, " Ready "), nodes)
	assert.Equal(t, 3, strings.Count(nodes, " control-plane,master "), nodes)
	assert.Equal(t, 2, strings.Count(nodes, " worker "), nodes)
}

// askEtcd calls etcd's JSON gateway from a master.
func askEtcd(t *testing.T, d *harness.Dir, path, body string) []byte {
	const pki = "/etc/cluster/pki/"
	return []byte(d.Machine("master-0").Exec("curl", "-sS", "--fail-with-body", "--cacert", pki+"etcd-ca.crt", "--cert", pki+"etcd-client.pem",
		"--data", body, "https://127.0.0.1:2379/v3/"+path).OK(t))
}

func etcdHasThreeVoters(t *testing.T, d *harness.Dir) {
	var list struct {
		Members []struct {
			Name      string
			IsLearner bool
		}
	}
	require.NoError(t, json.Unmarshal(askEtcd(t, d, "cluster/member/list", "{}"), &list))
	var voters []string
	for _, member := range list.Members {
		if !member.IsLearner {
			voters = append(voters, member.Name)
		}
	}
	assert.ElementsMatch(t, []string{d.Machine("master-0").Name(), d.Machine("master-1").Name(), d.Machine("master-2").Name()}, voters)
}

func ocPrintsColumns(t *testing.T, d *harness.Dir) {
	if _, err := exec.LookPath("oc"); err != nil {
		t.Skip("oc is not on PATH")
	}
	oc := func(resource string) string {
		return harness.Run(exec.Command("oc", "--kubeconfig", d.Join("auth/kubeconfig"), "--cache-dir", t.TempDir(), "get", resource)).OK(t)
	}
	assert.Regexp(t, `^NAME +VERSION +AVAILABLE +PROGRESSING +SINCE +STATUS\nversion +1\.34\.\d+ +True +False +\w+ +Cluster version is 1\.34`, oc("clusterversion"))
	operators := oc("clusteroperators")
	assert.Regexp(t, `^NAME +VERSION +AVAILABLE +PROGRESSING +DEGRADED +SINCE +MESSAGE\n`, operators)
	assert.Regexp(t, `\netcd +1\.34\.\d+ +True +False +False +\w+`, operators)
}

func podsTalk(t *testing.T, d *harness.Dir) {
	left := d.StartPod("left", "nodeName: "+d.Machine("worker-0").Name())
	right := d.StartPod("right", "nodeName: "+d.Machine("worker-1").Name())

	// exec and logs go through kubelets whose certificates the API server verifies.
	assert.Contains(t, d.Kubectl("logs", "left").OK(t), "left is serving")
	assert.Contains(t, d.GetFrom("left", "http://"+right+":8080").OK(t), "right was called by "+left+":")
	assert.Contains(t, d.GetFrom("right", "http://"+left+":8080").OK(t), "left was called by "+right+":")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, d.GetFrom("left", "http://right").OK(t), "right was called")
		assert.Contains(t, d.GetFrom("left", "http://left.default.svc.cluster.local").OK(t), "left was called")
		// From the pod through the gateway's DNS and its balancer, to a host port.
		assert.Contains(t, d.GetFrom("left", "http://shop.apps.ha.cluster.test").OK(t), "was called")
	})
}

func masterDies(t *testing.T, d *harness.Dir) {
	// The worst one to lose is the one that reports.
	leader := d.Kubectl("-n", "kube-system", "get", "lease", "cluster-agent", "-o", "jsonpath={.spec.holderIdentity}").OK(t)
	victim := d.Machine(strings.TrimPrefix(leader, d.InfraID()+"-"))
	victim.Kill().OK(t)

	etcd := func(t require.TestingT, condition string) string {
		return d.Kubectl("get", "clusteroperator", "etcd", "-o", `jsonpath={.status.conditions[?(@.type=="`+condition+`")]['status','message']}`).OK(t)
	}
	harness.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, etcd(t, "Degraded"), "True "+leader) })
	assert.Contains(t, etcd(t, "Available"), "True")
	for _, name := range []string{"one", "two", "three"} { // as many as there are masters to be sent to
		d.Kubectl("create", "configmap", name).OK(t)
	}

	// `create cluster` starts it again, and waits until the cluster is healthy.
	d.Create()
	assert.Contains(t, etcd(t, "Degraded"), "False")
}
