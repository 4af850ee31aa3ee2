//go:build e2e

package manual

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func upgrades(t *testing.T, r reader) {
	d := r.demo
	assertMinors := func(server, kubelets string) {
		t.Helper()
		assert.Contains(t, d.Kubectl("get", "--raw", "/version").OK(t), `"gitVersion": "v`+server+".")
		assert.Regexp(t, `^v`+kubelets+`\.\d+ v`+kubelets+`\.\d+$`, d.Get(t, "nodes", "{.items[*].status.nodeInfo.kubeletVersion}"))
	}
	r.Run("create cluster")
	r.assertShown(t, r.Run("--dry-run"))
	assertMinors("1.33", "1.33")

	assert.Contains(t, r.Run("--reversible"), "behaving as 1.33")
	assertMinors("1.34", "1.33")

	d.Kubectl("create", "configmap", "since").OK(t)
	r.Run("rollback cluster")
	assertMinors("1.33", "1.33")
	d.Kubectl("get", "configmap/since").OK(t)

	r.Run("upgrade cluster")
	assertMinors("1.34", "1.34")
	assert.NotEmpty(t, glob(t, d.Join("snapshots/*.db")))

	// A reboot clears /run.
	rebooted := func(words string) (names []string) {
		for _, name := range d.Nodes() {
			d.Machine(name).Exec("touch", "/run/mark").OK(t)
		}
		r.Run(words)
		for _, name := range d.Nodes() {
			if d.Machine(name).Exec("find", "/run", "-maxdepth", "1", "-name", "mark").OK(t) == "" {
				names = append(names, name)
			}
		}
		return names
	}
	assert.Equal(t, []string{"master-0", "worker-0"}, rebooted("reboot nodes"))
	d.Machine("worker-0").Exec("touch", "/run/reboot-required").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, d.Install("reboot", "nodes", "--if-needed", "--dry-run").OK(t), "worker-0")
	})
	assert.Equal(t, []string{"worker-0"}, rebooted("--if-needed"))
}

func stagedInstalls(t *testing.T, r reader) {
	d := r.demo
	tutorial(t, r.terminal, "Describe the cluster")
	assert.Regexp(t, `added +manifests/shop.yaml`, r.Run("create cluster"))
	d.Kubectl("get", "namespace/shop").OK(t)

	// The next block is for a directory that has no machines yet.
	first := r.terminal.Folder
	r.terminal.Folder = t.TempDir()
	tutorial(t, r.terminal, "Describe the cluster")
	draft := harness.DirAt(t, r.file("demo"))
	draft.Install("create", "manifests").OK(t)
	const edited = "manifests/cluster-config.yaml"
	generated := draft.Read(edited)
	draft.Write(edited, generated+"# mine\n")
	r.Run("mv demo/manifests")
	assert.Equal(t, generated, draft.Read(edited))
	r.terminal.Folder = first

	id := d.InfraID()
	require.DirExists(t, filepath.Join(harness.LocalRoot, id))
	assert.Regexp(t, `(?m)^`+id+` .*`+d.Path, r.Run("destroy cluster"))
	assert.NoDirExists(t, filepath.Join(harness.LocalRoot, id))
	assert.NoFileExists(t, d.Join("auth/kubeconfig"))
	assert.FileExists(t, d.Join("manifests/shop.yaml"))
}
