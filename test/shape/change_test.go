//go:build e2e

package shape

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func access(t *testing.T, d *harness.Dir, o *outside, oldKey, oldPublic string) {
	harness.SSH(oldKey, d.NodeAddress("gpu-0"), "true").OK(t)
	key, public := harness.NewSSHKey(t)
	oldSecret := o.pullSecret()
	o.passwords.Store("registry.example.com", "changed")
	o.passwords.Store("mirror.example.com", "changed too")
	d.Edit(configFile, oldPublic, public)
	d.Edit(configFile, oldSecret, o.pullSecret())
	assert.Regexp(t, harness.UpdateOf(d.Machine("gpu-0")), d.Apply())

	for _, machine := range []string{"master-0", "worker-0", "gpu-0"} {
		harness.SSH(key, d.NodeAddress(machine), "true").OK(t)
		assert.Contains(t, harness.SSH(oldKey, d.NodeAddress(machine), "true").Output, "Permission denied")
	}
	pull(t, d, "worker-0", privateImage)
	pull(t, d, "gpu-0", mirroredImage)
}

func scaling(t *testing.T, d *harness.Dir) {
	// A process's start tells whether anything restarted it.
	untouched := func() string {
		return d.Machine("master-0").Exec("systemctl", "show", "--property", "ExecMainStartTimestampMonotonic", "etcd", "kube-apiserver", "kubelet").OK(t) +
			d.Machine("worker-0").Exec("systemctl", "show", "--property", "ExecMainStartTimestampMonotonic", "kubelet").OK(t)
	}
	before := untouched()

	d.Edit(configFile, "mtu: 1300", "mtu: 1400")
	refused := d.Install("create", "cluster")
	assert.Equal(t, 3, refused.Code)
	assert.Contains(t, refused.Output, "networking.mtu")
	d.Edit(configFile, "mtu: 1400", "mtu: 1300")

	// A pool in front of the others, whose machines must keep their addresses.
	const one, grown = "- name: worker\n  replicas: 1\n", "- {name: batch, replicas: 1, labels: {job: batch}}\n- name: worker\n  replicas: 2\n"
	d.Edit(configFile, one, grown)
	assert.Contains(t, d.Install("create", "cluster", "--dry-run").OK(t), "add "+d.Machine("worker-1").Name())
	assert.NoFileExists(t, d.Join("batch.ign"))
	assert.NotContains(t, d.Apply(), "-bootstrap")
	require.Equal(t, []string{"batch-0", "gpu-0", "master-0", "worker-0", "worker-1"}, d.Nodes())
	assert.Equal(t, "True True True True True", get(t, d, "nodes", `{.items[*].status.conditions[?(@.type=="Ready")].status}`))
	assert.Equal(t, "batch", get(t, d, "node/"+d.Machine("batch-0").Name(), "{.metadata.labels.job}"))
	assert.Contains(t, d.Kubectl("get", "-n", "kube-system", "configmap/cluster-config-v1", "-o", "yaml").OK(t), "name: batch")

	// The new machine has the pull secret as it is now.
	d.Kubectl("run", "precious", "--image", privateImage, "--overrides", `{"spec": {"nodeSelector": {"job": "batch"}}}`).OK(t)
	d.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/precious").OK(t)
	d.Kubectl("create", "poddisruptionbudget", "precious", "--selector", "run=precious", "--min-available", "1").OK(t)
	d.Edit(configFile, grown, one)
	held := d.Install("create", "cluster", "--timeout", "30s")
	assert.Equal(t, 6, held.Code)
	assert.Regexp(t, "precious.*disruption budget", held.Output)
	d.Edit(configFile, one, grown)
	d.Apply()
	assert.Empty(t, get(t, d, "nodes", "{.items[*].spec.unschedulable}"), "undoing the edit opens the nodes again")
	assert.Contains(t, d.Kubectl("get", "-n", "kube-system", "configmap/cluster-config-v1", "-o", "yaml").OK(t), "name: batch")

	d.Kubectl("delete", "poddisruptionbudget/precious").OK(t)
	d.Edit(configFile, grown, one)
	assert.Contains(t, d.Apply(), "Plan: drain and delete "+d.Machine("batch-0").Name())
	assert.Equal(t, []string{"gpu-0", "master-0", "worker-0"}, d.Nodes())
	assert.NoDirExists(t, string(d.Machine("batch-0")))
	assert.NoFileExists(t, d.Join("batch.ign"))
	assert.Equal(t, before, untouched())

	version := get(t, d, "clusterversion/version", "{.metadata.generation}")
	assert.NotContains(t, d.Apply(), "Plan:")
	assert.Equal(t, version, get(t, d, "clusterversion/version", "{.metadata.generation}"))
}
