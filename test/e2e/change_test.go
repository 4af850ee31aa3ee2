//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

var (
	changeMasters = []string{"master-0", "master-1", "master-2"}
	changeNodes   = []string{"master-0", "master-1", "master-2", "worker-0", "worker-1"}
)

// changeConfig gives the config of TestChanges, with more fields for the workers' pool and for the top level.
func changeConfig(workers int, pool, top string) string {
	return strings.Replace(harness.LocalConfig("change", 3, workers), "}]\n", ", "+pool+"}]\n", 1) + top + "\n"
}

// TestChanges edits one cluster in every way, while a client writes to it. Each step but the last leaves the config as it found it.
func TestChanges(t *testing.T) {
	d := harness.NewDir(t, changeConfig(2, "", ""))
	d.Install("create", "manifests").OK(t)
	earliest := d.Copy()
	d.Install("create", "ignition-configs").OK(t)
	early := d.Copy()
	d.Create()
	writer := d.StartWriter()

	for _, step := range []struct {
		name string
		test func(*testing.T, *harness.Dir)
	}{
		{"no edit changes nothing", noEdit},
		{"a network cannot change", networkEditIsRefused},
		{"a copy from before the install is refused", func(t *testing.T, d *harness.Dir) { earlyCopy(t, d, early.In(t)) }},
		{"a copy that has only manifests shows the cluster", func(t *testing.T, d *harness.Dir) {
			assert.Contains(t, earliest.Install("status", "--check").OK(t), d.Machine("worker-1").Name())
			assert.Contains(t, earliest.Install("destroy", "cluster", "--dry-run").OK(t), d.Machine("worker-1").Name())
		}},
		{"a pool's settings are applied and taken back", poolEdits},
		{"API server settings are applied, and a wrong flag stops at one master", apiServerEdits},
		{"manifests are applied, restored and pruned", manifestEdits},
		{"a worker that was away catches up", awayWorker},
		{"a master that was away catches up", awayMaster},
		{"a new worker is like an updated one, and a stale copy keeps it", newWorkerAndStaleCopy},
		{"of two copies at once, one wins", twoCopiesAtOnce},
	} {
		t.Run(step.name, func(t *testing.T) {
			d := d.In(t)
			d.Write(harness.ConfigFile, changeConfig(2, "", ""))
			step.test(t, d)
			writer.AssertNoFailure(t)
		})
	}
}

// starts changes if any unit of the cluster restarts on one of the machines.
func starts(t *testing.T, d *harness.Dir, machines ...string) map[string]string {
	all := map[string]string{}
	for _, name := range machines {
		all[name] = d.Machine(name).Starts(t, "etcd.service", "kube*", "containerd.service", "cluster-agent.service")
	}
	return all
}

func assertNoPlan(t *testing.T, d *harness.Dir) {
	t.Helper()
	assert.NotContains(t, d.Apply(), "Plan:")
}

func noEdit(t *testing.T, d *harness.Dir) {
	versions := func() string {
		return d.Get(t, "clusterversion/version", "{.metadata.generation}") +
			d.Get(t, "secrets", "{.items[*].metadata.resourceVersion}", "-n", "kube-system")
	}
	units, objects := starts(t, d, changeNodes...), versions()
	output := strings.ReplaceAll(d.Apply(), d.Path, "")
	assert.NotContains(t, output, "Plan:")
	assert.NotContains(t, strings.ToLower(output), "bootstrap")
	assert.Equal(t, units, starts(t, d, changeNodes...))
	assert.Equal(t, objects, versions())
}

func networkEditIsRefused(t *testing.T, d *harness.Dir) {
	d.Write(harness.ConfigFile, changeConfig(2, "labels: {refused: too}", "networking: {serviceNetwork: [172.31.0.0/16]}"))
	result := d.TryApply()
	assert.Equal(t, 3, result.Code, result.Output)
	assert.Contains(t, result.Output, "networking.serviceNetwork")
	assert.Empty(t, d.Get(t, "nodes", "{.items[*].metadata.labels.refused}"))
	d.Write(harness.ConfigFile, changeConfig(2, "", ""))
	assertNoPlan(t, d)
}

const greetingSnippet = `
ignition: {version: 3.3.0}
storage:
  files: [{path: /etc/greeting/text, mode: 0640, contents: {source: "data:,hello"}}]
systemd:
  units:
    - {name: greet.service, enabled: true, contents: "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"}
`

// workerFile is a MachineConfig that gives the workers the file /etc/from-machine-config.
func workerFile(text string) string {
	return fmt.Sprintf(`
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {name: 50-file, labels: {machineconfiguration.openshift.io/role: worker}}
spec: {config: {ignition: {version: 3.2.0}, storage: {files: [{path: /etc/from-machine-config, contents: {source: "data:,%s"}}]}}}
`, text)
}

func poolEdits(t *testing.T, d *harness.Dir) {
	workers := []harness.Machine{d.Machine("worker-0"), d.Machine("worker-1")}
	setup, masters, all := workers[0].Setup(t), starts(t, d, changeMasters...), starts(t, d, changeNodes...)

	d.Write(harness.ConfigFile, changeConfig(2, "labels: {tier: front}", ""))
	assert.Contains(t, d.Apply(), "Plan:")
	assert.Equal(t, "front front", d.Get(t, "nodes", "{.items[*].metadata.labels.tier}"))
	assert.Equal(t, all, starts(t, d, changeNodes...), "a label restarts nothing")

	d.Write(harness.ConfigFile, changeConfig(2, "labels: {tier: back}, taints: [{key: busy, effect: NoSchedule}], kubelet: {maxPods: 42}, snippets: [greeting.yaml]", ""))
	d.Write("greeting.yaml", greetingSnippet)
	d.Write("openshift/50-file.yaml", workerFile("first"))
	assert.Regexp(t, harness.UpdateOf(workers[0]), d.Apply("--dry-run"))
	assert.Equal(t, all, starts(t, d, changeNodes...), "a dry run")
	output := d.Apply()
	assert.Regexp(t, harness.UpdateOf(workers[1])+".*kubelet", output)
	assert.Contains(t, output, "The API answered every request")
	const shown = `{.metadata.labels.tier}/{.spec.taints[?(@.key=="busy")].effect}/{.status.capacity.pods}`
	for _, worker := range workers {
		harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, "back/NoSchedule/42", d.Get(t, worker.Node(), shown)) })
		assert.Equal(t, "hellofirst", worker.Exec("cat", "/etc/greeting/text", "/etc/from-machine-config").OK(t))
		assert.Equal(t, "640\n", worker.Exec("stat", "-c", "%a", "/etc/greeting/text").OK(t))
		worker.Exec("systemctl", "is-active", "greet").OK(t)
	}

	d.Write(harness.ConfigFile, changeConfig(2, "", ""))
	d.Remove("openshift/50-file.yaml")
	d.Apply()
	for _, worker := range workers {
		harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, "//110", d.Get(t, worker.Node(), shown)) })
		assert.NotZero(t, worker.Exec("systemctl", "is-active", "greet").Code)
	}
	harness.AssertSameSetup(t, setup, workers[0].Setup(t))
	assert.Equal(t, masters, starts(t, d, changeMasters...))
}

func apiServerEdits(t *testing.T, d *harness.Dir) {
	flags := func(master string) string {
		return d.Machine(master).Exec("sh", "-c", `tr '\0' ' ' <"/proc/$(systemctl show --property MainPID --value kube-apiserver)/cmdline"`).OK(t)
	}
	servesName := func(master string) harness.Result {
		return d.Kubectl("--server", "https://"+d.NodeAddress(master)+":6443", "--tls-server-name", "k8s.example.com", "get", "--raw", "/readyz")
	}
	workers := starts(t, d, "worker-0", "worker-1")

	good := changeConfig(2, "", "kubernetes: {apiServer: {extraSANs: [k8s.example.com], extraArgs: {event-ttl: 2h}}}")
	d.Write(harness.ConfigFile, good)
	output := d.Apply()
	assert.Regexp(t, harness.UpdateOf(d.Machine("master-2"))+".*kube-apiserver", output)
	assert.Contains(t, output, "The API answered every request")
	for _, master := range changeMasters {
		assert.Contains(t, flags(master), "--event-ttl=2h")
		servesName(master).OK(t)
	}

	before := starts(t, d, changeMasters...)
	d.Edit(harness.ConfigFile, "event-ttl", "event-ttk")
	wrong := d.TryApply()
	assert.Equal(t, 6, wrong.Code, wrong.Output)
	assert.Contains(t, wrong.Output, "unknown flag: --event-ttk")
	touched := 0
	for master, now := range starts(t, d, changeMasters...) {
		if now != before[master] {
			touched++
		}
		assert.Contains(t, flags(master), "--event-ttl=2h", "%s has the last good revision", master)
		servesName(master).OK(t)
	}
	assert.Equal(t, 1, touched)

	before = starts(t, d, changeMasters...)
	d.Write(harness.ConfigFile, good)
	d.Apply()
	d.Install("status", "--check").OK(t)
	assert.Equal(t, before, starts(t, d, changeMasters...), "undoing the edit has nothing left to do")

	d.Write(harness.ConfigFile, changeConfig(2, "", ""))
	d.Apply()
	for _, master := range changeMasters {
		assert.NotContains(t, flags(master), "--event-ttl=2h")
		assert.Contains(t, servesName(master).Output, "not k8s.example.com")
	}
	assert.Equal(t, workers, starts(t, d, "worker-0", "worker-1"))
}

func manifestEdits(t *testing.T, d *harness.Dir) {
	const file = "manifests/mine.yaml"
	units := starts(t, d, changeNodes...)
	value := func() string { return d.Get(t, "configmap/mine", "{.data.key}", "--ignore-not-found") }

	d.Write(file, configMap("mine", "first"))
	assert.Contains(t, d.Apply(), "Plan: create ConfigMap default/mine ("+file+")")
	assert.Equal(t, "first", value())

	d.Kubectl("patch", "configmap/mine", "-p", `{"data": {"key": "by hand"}}`).OK(t)
	assert.Regexp(t, `ConfigMap default/mine was changed in the cluster.*data\.key`, d.Apply())
	assert.Equal(t, "by hand", value())

	d.Write(file, strings.Replace(configMap("mine", "second"), " data:", " dota:", 1))
	rejected := d.TryApply()
	assert.NotZero(t, rejected.Code)
	assert.Regexp(t, file+`.*unknown field \\?"dota`, rejected.Output)
	d.Write(file, configMap("mine", "second"))
	assert.Contains(t, d.Apply(), "Plan: update ConfigMap default/mine ("+file+")")
	assert.Equal(t, "second", value())

	d.Remove(file)
	d.Kubectl("delete", "-n", "kube-system", "daemonset/coredns", "secret/bootstrap-token-kubadm").OK(t)
	output := d.Apply()
	assert.Contains(t, output, "Plan: prune ConfigMap default/mine ("+file+")")
	assert.Contains(t, output, "Plan: restore DaemonSet kube-system/coredns (")
	assert.Empty(t, value())
	d.Kubectl("rollout", "status", "-n", "kube-system", "--timeout=3m", "daemonset/coredns").OK(t)
	assert.Contains(t, d.Kubectl("get", "-n", "kube-system", "secret/bootstrap-token-kubadm").Output, "NotFound")
	assertNoPlan(t, d)
	assert.Equal(t, units, starts(t, d, changeNodes...))
}

func revisionOf(t require.TestingT, d *harness.Dir, m harness.Machine) string {
	return d.Get(t, m.Node(), "{.metadata.annotations."+strings.ReplaceAll(api.RevisionAnnotation, ".", `\.`)+"}")
}

// awayMaster stops only the master's agent, kubelet and node API, so that no request depends on it.
func awayMaster(t *testing.T, d *harness.Dir) {
	present, away := d.Machine("master-0"), d.Machine("master-2")
	units := []string{"cluster-agent.service", "kubelet.service", "cluster-journal.socket", "cluster-journal.service"}
	away.Exec(append([]string{"systemctl", "stop"}, units...)...).OK(t)
	d.Write("openshift/50-file.yaml", strings.Replace(workerFile("later"), "role: worker", "role: master", 1))
	d.Kubectl("wait", "--for=condition=Ready=Unknown", "--timeout=2m", away.Node()).OK(t)
	result := d.TryApply()
	assert.Equal(t, 6, result.Code, result.Output)
	assert.Contains(t, result.Output, away.Name()+" does not answer")
	assert.NotZero(t, away.Exec("cat", "/etc/from-machine-config").Code)

	away.Exec(append([]string{"systemctl", "start"}, units...)...).OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "later", away.Exec("cat", "/etc/from-machine-config").OK(t))
		assert.Equal(t, revisionOf(t, d, present), revisionOf(t, d, away))
	})
	d.Remove("openshift/50-file.yaml")
	d.Apply()
	assert.NotZero(t, away.Exec("cat", "/etc/from-machine-config").Code)
}

func awayWorker(t *testing.T, d *harness.Dir) {
	present, away := d.Machine("worker-1"), d.Machine("worker-0")
	pools := func(t require.TestingT) string {
		return d.Get(t, "secret/"+api.PoolsSecret, "{.data}", "-n", "kube-system")
	}
	// A node that needs attention is named more often than one that does not.
	singledOut := func(t require.TestingT) bool {
		status := d.Install("status").OK(t)
		return strings.Count(status, away.Name()) > strings.Count(status, present.Name())
	}
	units := strings.Fields(away.Exec("sh", "-c", `systemctl list-units --no-legend --plain --state running,listening 'cluster-*' kubelet.service | cut -d ' ' -f 1`).OK(t))
	away.Exec(append([]string{"systemctl", "stop"}, units...)...).OK(t)

	published := pools(t)
	d.Write("openshift/50-file.yaml", workerFile("later"))
	job := d.Start("create", "cluster", "--timeout", "6m")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.NotEqual(t, published, pools(t))
		assert.NotEqual(t, revisionOf(t, d, present), revisionOf(t, d, away))
	})
	assert.Contains(t, job.Stop(syscall.SIGKILL).Output, away.Name())
	assert.Equal(t, "later", present.Exec("cat", "/etc/from-machine-config").OK(t))
	assert.NotZero(t, away.Exec("cat", "/etc/from-machine-config").Code)
	harness.Eventually(t, func(t *assert.CollectT) { assert.True(t, singledOut(t)) })
	assert.NotZero(t, d.Install("status", "--check").Code)

	// No installer runs now.
	away.Exec(append([]string{"systemctl", "start"}, units...)...).OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "later", away.Exec("cat", "/etc/from-machine-config").OK(t))
		assert.Equal(t, revisionOf(t, d, present), revisionOf(t, d, away))
		assert.False(t, singledOut(t))
	})
	d.Remove("openshift/50-file.yaml")
	d.Apply()
	assert.NotZero(t, away.Exec("cat", "/etc/from-machine-config").Code)
}
