//go:build e2e

// Package compat has this installer take over a cluster that the last release made.
package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	// released is where hack/last-release.sh builds the last release.
	released = "../../bin/last-release/bin/"
	snippet  = `{ignition: {version: 3.3.0}, storage: {files: [{path: /etc/greeting, contents: {source: "data:,hello"}}]}}`
)

func digest(t *testing.T, path string) string {
	return strings.Fields(harness.Shell(`sha256sum "$1"`, path).OK(t))[0]
}

func TestClusterOfTheLastRelease(t *testing.T) {
	oldAgent, newAgent := digest(t, released+"plain/cluster-agent"), digest(t, "../../bin/plain/cluster-agent")
	require.NotEqual(t, oldAgent, newAgent)
	before := harness.Host(t)
	d := harness.NewDir(t, harness.LocalConfig("compat", 1, 1))
	d.Edit(harness.ConfigFile, "name: worker,", "name: worker, snippets: [greeting.yaml],")
	d.Write("greeting.yaml", snippet)
	d.Write("manifests/mine.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}")

	old := d.In(t)
	var err error
	old.Program, err = filepath.Abs(released + "openshift-install")
	require.NoError(t, err)
	old.Create()
	old.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.StartPod("web", "")
	d.Kubectl("create", "secret", "generic", "recipe", "--from-literal", "ingredient=cardamom").OK(t)
	d.Kubectl("delete", "-n", "kube-system", "secret/bootstrap-token-kubadm").OK(t)

	// Each step needs those before it.
	step := func(name string, test func(*testing.T, *harness.Dir)) {
		require.True(t, t.Run(name, func(t *testing.T) { test(t, d.In(t)) }))
	}
	step("status", func(t *testing.T, d *harness.Dir) {
		assert.Contains(t, d.Install("status", "--check").OK(t), d.Machine("worker-0").Name())
	})
	step("stopped machines start", func(t *testing.T, d *harness.Dir) {
		for _, name := range []string{"master-0", "worker-0", "gateway"} {
			d.Machine(name).PowerOff(t)
		}
		d.Apply()
		assertServes(t, d)
		assertAgents(t, d, oldAgent, "master-0", "worker-0")
	})
	step("workers come and go, with the cluster's release", func(t *testing.T, d *harness.Dir) {
		addWorker(t, d, oldAgent, "hello")
		d.Edit(harness.ConfigFile, "replicas: 2", "replicas: 1")
		assert.Contains(t, d.Apply(), "Plan: drain and delete "+d.Machine("worker-1").Name())
		assert.Equal(t, []string{"master-0", "worker-0"}, d.Nodes())
		assert.NoDirExists(t, string(d.Machine("worker-1")))
	})
	step("another edit asks for the upgrade", func(t *testing.T, d *harness.Dir) {
		d.Edit("greeting.yaml", "hello", "later")
		refused := d.TryApply()
		assert.NotZero(t, refused.Code)
		assert.Contains(t, refused.Output, "upgrade cluster")
		assert.Equal(t, "hello", d.Machine("worker-0").Exec("cat", "/etc/greeting").OK(t))
		d.Write("greeting.yaml", snippet)
	})
	step("the upgrade keeps pods and data", func(t *testing.T, d *harness.Dir) {
		container := d.Get(t, "pod/web", "{.status.containerStatuses[0].containerID}")
		require.NotEmpty(t, container)
		assert.Contains(t, d.Install("upgrade", "cluster", "--timeout", "8m").OK(t), "Plan:")
		assertAgents(t, d, newAgent, "master-0", "worker-0")
		assertServes(t, d)
		assert.Equal(t, container, d.Get(t, "pod/web", "{.status.containerStatuses[0].containerID}"))
		assert.Equal(t, "hello", d.Machine("worker-0").Exec("cat", "/etc/greeting").OK(t))
		assert.Contains(t, d.Kubectl("get", "-n", "kube-system", "secret/bootstrap-token-kubadm").Output, "NotFound", "the revoked password")
		assert.NotContains(t, d.Apply(), "Plan:")
		d.Install("status", "--check").OK(t)
	})
	step("the cluster follows edits", func(t *testing.T, d *harness.Dir) {
		d.Edit("greeting.yaml", "hello", "later")
		d.Remove("manifests/mine.yaml")
		assert.Contains(t, d.Apply(), "Plan: prune ConfigMap default/mine")
		assert.Equal(t, "later", d.Machine("worker-0").Exec("cat", "/etc/greeting").OK(t))
		assert.Contains(t, d.Kubectl("get", "configmap/mine").Output, "NotFound")
	})
	step("the old agent's firewall rule is gone", func(t *testing.T, d *harness.Dir) {
		d.Machine("worker-0").CallFromConfigPort(t, d.Get(t, "pod/web", "{.status.podIP}"))
	})
	step("a new worker is like the upgraded one", func(t *testing.T, d *harness.Dir) {
		addWorker(t, d, newAgent, "later")
		// Every machine on `local` is made with etcd, but only a master runs it and has it upgraded.
		const etcd = "/opt/cluster/bin/etcd"
		setup := func(name string) []string {
			return slices.DeleteFunc(d.Machine(name).Setup(t), func(line string) bool { return strings.HasSuffix(line, etcd) })
		}
		harness.AssertSameSetup(t, setup("worker-1"), setup("worker-0"))
		assert.Equal(t, d.Machine("worker-1").Exec("sha256sum", etcd).OK(t), d.Machine("master-0").Exec("sha256sum", etcd).OK(t))
	})

	refused := old.TryApply()
	assert.NotZero(t, refused.Code)
	assert.Contains(t, refused.Output, "newer", "the last release must not drop what it cannot read")
	d.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
}

func assertAgents(t *testing.T, d *harness.Dir, want string, machines ...string) {
	t.Helper()
	for _, name := range machines {
		assert.Equal(t, want, d.Machine(name).AgentDigest(t), name)
	}
}

func assertServes(t *testing.T, d *harness.Dir) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, d.GetFrom("web", "http://web.default").OK(t), "web was called")
		// After a restart the status may still be that of the container before it.
		assert.NotEqual(t, "0", d.Get(t, "pod/web", "{.status.containerStatuses[0].restartCount}"))
		assert.Equal(t, "true", d.Get(t, "pod/web", "{.status.containerStatuses[0].ready}"))
	})
	assert.Equal(t, "cardamom", d.Kubectl("get", "secret/recipe", "-o", "go-template={{.data.ingredient | base64decode}}").OK(t))
}

func addWorker(t *testing.T, d *harness.Dir, agent, greeting string) {
	t.Helper()
	added := d.Machine("worker-1")
	d.Edit(harness.ConfigFile, "replicas: 1}]", "replicas: 2}]")
	assert.Contains(t, d.Apply(), "Plan: add "+added.Name())
	assert.Equal(t, "True", d.Get(t, added.Node(), `{.status.conditions[?(@.type=="Ready")].status}`))
	assert.Equal(t, greeting, added.Exec("cat", "/etc/greeting").OK(t))
	assertAgents(t, d, agent, "master-0", "worker-0", "worker-1")
}
