//go:build e2e

package upgrade

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// TestShortHop is the part that `make test` runs.
func TestShortHop(t *testing.T) {
	// On the clusters' mount, so that the machines run from hard links into the cache, as on most hosts.
	cache := filepath.Join(harness.LocalRoot, "cache")
	setting := harness.OwnCache(t, cache)
	d := harness.NewDir(t, config(1, 1, "1.33"))
	d.Env = []string{setting}
	assert.Contains(t, d.Create().Output, "kubernetes.version")
	d.Kubectl("create", "secret", "generic", "recipe", "--from-literal", "ingredient=cardamom").OK(t)
	linked := harness.Shell(`find "$1" -type f -links +1 -exec cksum {} +`, cache).OK(t)
	require.Contains(t, linked, "kubelet")
	defer func() {
		assert.Subset(t, strings.Split(harness.Shell(`find "$1" -type f -exec cksum {} +`, cache).OK(t), "\n"), strings.Split(linked, "\n"), "nothing writes to the cache's files")
	}()

	setMinor(d, "v1.34")
	refused(t, d, "upgrade cluster", "create", "cluster")
	assert.Regexp(t, `kube-apiserver +1\.33\.\d+ +1\.34\.\d+`, run(t, d, "upgrade", "cluster", "--dry-run"))
	assert.Contains(t, run(t, d, "upgrade", "cluster", "--release", harness.Installer(t)), "With one master")
	assertVersions(t, d, "1.34", "1.34")
	assert.NotContains(t, d.Apply(), "Plan:")
	refused(t, d, `snapshots/etcd-1\.33.*restore cluster`, "rollback", "cluster")

	assert.Contains(t, run(t, d, "reboot", "nodes", "--pool", "master"), "With only one master")
	assert.Equal(t, "cardamom", d.Kubectl("get", "secret/recipe", "-o", "go-template={{.data.ingredient | base64decode}}").OK(t))
	assert.Contains(t, d.Machine("master-0").Exec("crictl", "ps").OK(t), "coredns")

	assert.Contains(t, d.Install("status").OK(t), "-before-upgrade-")

	// The snapshot brings back the data of 1.33, and the nodes keep 1.34.
	snapshots, err := filepath.Glob(d.Join("snapshots/*"))
	require.NoError(t, err)
	d.Kubectl("delete", "secret/recipe").OK(t)
	run(t, d, "restore", "cluster", "--from", snapshots[0], "--yes")
	d.Kubectl("get", "secret/recipe").OK(t)
	assertVersions(t, d, "1.34", "1.34")
}

func TestFromTheOldestMinorToTheNewest(t *testing.T) {
	c := start(t, harness.NewDir(t, config(3, 2, "1.33")))
	c.step(t, "what would stop an upgrade halfway is refused first", func(t *testing.T, d *harness.Dir) {
		d.Write(harness.ConfigFile, config(3, 2, "1.34"))
		d.Write("manifests/policy.yaml", "{apiVersion: admissionregistration.k8s.io/v1beta1, kind: ValidatingAdmissionPolicy, metadata: {name: old}}")
		d.Kubectl("create", "poddisruptionbudget", "all", "--selector", "app=called", "--max-unavailable", "0").OK(t)
		d.Kubectl("wait", "--for=jsonpath={.status.expectedPods}=2", "pdb/all").OK(t)
		refused(t, d, `(?s)manifests/policy.yaml has a ValidatingAdmissionPolicy.*default/all needs 2 of 2`, "upgrade", "cluster")
		d.Kubectl("delete", "pdb/all").OK(t)
		d.Remove("manifests/policy.yaml")
		assertVersions(t, d, "1.33", "1.33")
	})
	c.step(t, "one minor", func(t *testing.T, d *harness.Dir) {
		run(t, d, "upgrade", "cluster")
		assertVersions(t, d, "1.34", "1.34")
		setMinor(d, "1.33")
		refused(t, d, "no upgrade goes down", "upgrade", "cluster")
	})
	c.step(t, "a reversible upgrade", func(t *testing.T, d *harness.Dir) {
		setMinor(d, "1.35")
		run(t, d, "upgrade", "cluster", "--reversible")
		assertVersions(t, d, "1.35", "1.34")
		assert.Contains(t, d.Kubectl("get", "--raw", "/version").OK(t), `"emulationMinor": "34"`)
	})
	c.step(t, "the rollback keeps a later edit", func(t *testing.T, d *harness.Dir) {
		d.Edit(harness.ConfigFile, "name: worker,", "name: worker, kubelet: {maxPods: 42},")
		d.Apply()
		assert.Contains(t, run(t, d, "rollback", "cluster"), "Set kubernetes.version to 1.34")
		assertVersions(t, d, "1.34", "1.34")
		assert.Equal(t, "42", d.Get(t, d.Machine("worker-0").Node(), "{.status.capacity.pods}"))
	})
	c.step(t, "two minors in one command", func(t *testing.T, d *harness.Dir) {
		setMinor(d, "1.36")
		run(t, d, "upgrade", "cluster")
		assertVersions(t, d, "1.36", "1.36")
		assert.Regexp(t, `^1\.36\.\d+ 1\.35\.\d+ 1\.34\.\d+ 1\.35\.\d+ 1\.34\.\d+ 1\.33\.\d+$`, d.Get(t, "clusterversion/version", "{.status.history[*].version}"))
	})
	c.step(t, "every node reboots", func(t *testing.T, d *harness.Dir) {
		for _, name := range d.Nodes() {
			d.Machine(name).Exec("touch", "/run/same-boot").OK(t)
		}
		run(t, d, "reboot", "nodes")
		for _, name := range d.Nodes() {
			assert.NotZero(t, d.Machine(name).Exec("test", "-e", "/run/same-boot").Code, name)
		}
		assertVersions(t, d, "1.36", "1.36")
	})
	c.step(t, "only the node that needs it reboots", func(t *testing.T, d *harness.Dir) {
		needy := d.Machine("worker-1")
		needy.Exec("touch", "/run/reboot-required").OK(t)
		assert.Contains(t, d.Install("status").OK(t), needy.Name()+" has an update of its operating system staged")
		assert.Equal(t, 1, strings.Count(run(t, d, "reboot", "nodes", "--if-needed"), "Rebooting "))
		assert.Contains(t, run(t, d, "reboot", "nodes", "--if-needed"), "No node needs a reboot")
	})
	c.step(t, "a new worker has the new minor", func(t *testing.T, d *harness.Dir) {
		d.Edit(harness.ConfigFile, "replicas: 2", "replicas: 3")
		d.Apply()
		assertVersions(t, d, "1.36", "1.36")
	})
}
