//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// These are steps of TestChanges.

func assertRefusedAsStale(t *testing.T, d *harness.Dir) string {
	t.Helper()
	result := d.TryApply()
	assert.Equal(t, 1, result.Code, result.Output)
	assert.Contains(t, result.Output, "--take-over")
	return result.Output
}

func earlyCopy(t *testing.T, d, early *harness.Dir) {
	before := starts(t, d, changeNodes...)
	assertRefusedAsStale(t, early)
	early.Write(harness.ConfigFile, harness.LocalConfig("change", 1, 1))
	assert.NotZero(t, early.TryApply().Code)
	takeOver := early.TryApply("--take-over")
	assert.NotZero(t, takeOver.Code, "no plan deletes masters: %s", takeOver.Output)
	assert.Equal(t, before, starts(t, d, changeNodes...))
	assertNoPlan(t, d)
}

func newWorkerAndStaleCopy(t *testing.T, d *harness.Dir) {
	const settings = "kubelet: {maxPods: 42}, snippets: [greeting.yaml]"
	_, key := harness.NewSSHKey(t)
	d.Write("greeting.yaml", greetingSnippet)
	d.Write(harness.ConfigFile, changeConfig(2, settings, "sshKey: "+key))
	d.Apply()
	stale, added := d.Copy(), d.Machine("worker-2")

	d.Write(harness.ConfigFile, changeConfig(3, settings, "sshKey: "+key))
	assert.Contains(t, d.Apply(), "Plan: add "+added.Name()+" (pool worker)")
	setup := added.Setup(t)
	assert.Contains(t, setup, "/etc/greeting/text -rw-r----- root:root ")
	harness.AssertSameSetup(t, setup, d.Machine("worker-0").Setup(t))

	assert.Contains(t, assertRefusedAsStale(t, stale), "last changed")
	assert.Contains(t, stale.Install("status").OK(t), added.Name())
	require.Equal(t, append(slices.Clone(changeNodes), "worker-2"), d.Nodes())
	added.Exec("true").OK(t)

	assert.Contains(t, stale.Apply("--take-over"), "Plan: drain and delete "+added.Name()+" (pool worker)")
	assert.Equal(t, changeNodes, d.Nodes())
	assert.NoDirExists(t, string(added))
	assert.Contains(t, assertRefusedAsStale(t, d), "last changed")
	assert.NoDirExists(t, string(added))

	d.Write(harness.ConfigFile, changeConfig(2, "", ""))
	d.Apply("--take-over")
}

func twoCopiesAtOnce(t *testing.T, d *harness.Dir) {
	dirs, jobs := map[string]*harness.Dir{"one": d, "two": d.Copy()}, map[string]*harness.Job{}
	for name, dir := range dirs {
		dir.Write("openshift/50-file.yaml", workerFile(name))
		jobs[name] = dir.Start("create", "cluster", "--timeout", "6m")
	}
	var winners []string
	for name, job := range jobs {
		if result := job.Wait(); result.Code == 0 {
			winners = append(winners, name)
		} else {
			assert.Equal(t, 1, result.Code, result.Output)
		}
	}
	require.Len(t, winners, 1)
	for _, worker := range []string{"worker-0", "worker-1"} {
		assert.Equal(t, winners[0], d.Machine(worker).Exec("cat", "/etc/from-machine-config").OK(t))
	}
	assertNoPlan(t, dirs[winners[0]])
}
