//go:build e2e

package recover

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func replaceArgs(more ...string) []string {
	return append([]string{"replace", "machine", "--timeout", "5m"}, more...)
}

// replace checks that the machine is a new one, in a healthy cluster.
func replace(t *testing.T, d *harness.Dir, name, oldID string, flags ...string) {
	t.Helper()
	t.Log(d.Install(replaceArgs(append(flags, name)...)...).OK(t))
	assert.NotEqual(t, oldID, d.Machine(name).ID(t))
	d.Install("status", "--check").OK(t)
}

func setMasters(d *harness.Dir, from, to int) {
	d.Edit(harness.ConfigFile, fmt.Sprint("controlPlane: {replicas: ", from), fmt.Sprint("controlPlane: {replicas: ", to))
}

// assertMembers asks etcd itself, and the platform.
func assertMembers(t *testing.T, d *harness.Dir, count int) {
	t.Helper()
	list := d.Machine("master-0").Exec("sh", "-ec", `cd /etc/cluster/pki; curl -fsS --cacert etcd-ca.crt --cert etcd-client.pem -d '{}' https://127.0.0.1:2379/v3/cluster/member/list |
		grep -o 'peerURLs\|isLearner' | wc -l`).OK(t)
	assert.Equal(t, fmt.Sprintln(count), list)
	machines, err := filepath.Glob(string(d.Machine("master-*")))
	require.NoError(t, err)
	assert.Len(t, machines, count)
	assert.Len(t, d.Get(t, "nodes", "{range .items[*]}x{end}", "-l", "node-role.kubernetes.io/master"), count)
}

func TestReplaceMachines(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("replace", 3, 1))
	d.Create()
	ledger := d.StartLedger()

	step(t, d, "a master that runs, with no failed write", func(t *testing.T, d *harness.Dir) {
		old := d.Machine("master-0").ID(t)
		refused(t, d, "no machine and no Node called master-7", replaceArgs("master-7")...)
		assert.Contains(t, d.Install(replaceArgs("master-0", "--dry-run", "-o", "json")...).OK(t), `"action": "drain and delete"`)
		require.Equal(t, old, d.Machine("master-0").ID(t))
		replace(t, d, "master-0", old)
		assertMembers(t, d, 3)
		assert.Zero(t, ledger.AssertNothingLost(t))
		assert.Contains(t, d.Apply(), "The cluster matches the directory")
	})
	step(t, d, "a master whose disk is gone", func(t *testing.T, d *harness.Dir) {
		lost := d.Machine("master-1")
		old := lost.ID(t)
		lost.Lose(t)
		refused(t, d, "Run `replace machine "+lost.Name()+"`", "create", "cluster")
		refused(t, d, "Run `replace machine "+lost.Name()+"`", replaceArgs("master-0")...)
		replace(t, d, "master-1", old)
		assertMembers(t, d, 3)
		ledger.AssertNothingLost(t)
	})
	step(t, d, "a master whose etcd data is gone", func(t *testing.T, d *harness.Dir) {
		m := d.Machine("master-2")
		old := m.ID(t)
		m.Exec("sh", "-ec", "systemctl stop etcd; rm -r /var/lib/etcd/member").OK(t)
		m.PowerOff(t)
		refused(t, d, "etcd's data is gone on "+m.Name(), "create", "cluster", "--timeout", "2m")
		refused(t, d, "could cost the quorum", replaceArgs("master-0")...)
		replace(t, d, "master-2", old)
		ledger.AssertNothingLost(t)
	})
	step(t, d, "a worker, which needs --yes for its volumes", func(t *testing.T, d *harness.Dir) {
		worker := d.Machine("worker-0")
		old := worker.ID(t)
		d.KubectlIn(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: kept}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: /var/kept},
			nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [`+worker.Name()+`]}]}]}}}}`, "create", "-f", "-").OK(t)
		refused(t, d, "add --yes", replaceArgs("worker-0")...)
		require.Equal(t, old, worker.ID(t))
		killAt(t, d, "Deleting Node", replaceArgs("worker-0", "--yes")...)
		replace(t, d, "worker-0", old, "--yes")

		old = worker.ID(t)
		worker.PowerOff(t)
		replace(t, d, "worker-0", old)
		assert.Zero(t, ledger.AssertNothingLost(t))
	})
}

func TestReplaceWithKills(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("kills", 3, 0))
	d.Create()
	ledger, old, behind := d.StartLedger(), d.Machine("master-1").ID(t), d.Copy()
	for _, text := range []string{"Removing the master", "Draining", "Stopping the control plane", "from etcd", "Deleting the machine", "Adding", " is at ", "to join"} {
		killAt(t, d, text, replaceArgs("master-1")...)
	}
	replace(t, d, "master-1", old)
	assertMembers(t, d, 3)

	t.Log("A directory that is behind can replace a lost master")
	old = d.Machine("master-2").ID(t)
	d.Machine("master-2").Lose(t)
	refused(t, behind, "--take-over", replaceArgs("master-2")...)
	replace(t, behind, "master-2", old, "--take-over")
	ledger.AssertNothingLost(t)
}

func TestMoreAndFewerMasters(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("grow", 1, 0))
	d.Create()
	ledger := d.StartLedger()
	from := 1
	for _, to := range []int{3, 5, 1} {
		step(t, d, fmt.Sprint("to ", to), func(t *testing.T, d *harness.Dir) {
			setMasters(d, from, to)
			killAt(t, d, map[bool]string{true: "to join", false: "from etcd"}[to > from], "create", "cluster")
			t.Log(d.Install("create", "cluster", "--timeout", "8m").OK(t))
			assertMembers(t, d, to)
			d.Install("status", "--check").OK(t)
			ledger.AssertNothingLost(t)
		})
		from = to
	}
}

func TestRestoreLostMasters(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("lost", 3, 1))
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.StartPod("old", "nodeName: "+d.Machine("worker-0").Name())
	file := filepath.Join(t.TempDir(), "backup")
	setMark(t, d, "before")
	backUp(t, d, file)
	restored := func(t *testing.T, d *harness.Dir) {
		t.Helper()
		restore(t, d, file)
		assert.Equal(t, "before", mark(t, d))
		assertMembers(t, d, 3)
		setMark(t, d, "after")
	}
	setMark(t, d, "after")

	step(t, d, "two of three", func(t *testing.T, d *harness.Dir) {
		d.Machine("master-0").Lose(t)
		d.Machine("master-1").Lose(t)
		refused(t, d, "Run `restore cluster", "create", "cluster")
		refused(t, d, "Run `restore cluster", replaceArgs("master-0", "master-1")...)
		restored(t, d)
	})
	step(t, d, "all three, with kills, while a pod runs on", func(t *testing.T, d *harness.Dir) {
		for n := range 3 {
			d.Machine(fmt.Sprint("master-", n)).Lose(t)
		}
		for _, text := range []string{"Making new masters", " is at ", "Waiting for the new masters", "Deleted machine", "Starting the control plane"} {
			killAt(t, d, text, restoreArgs(file)...)
		}
		restored(t, d)
		assert.Equal(t, "Running 0", d.Get(t, "pod/old", "{.status.phase} {.status.containerStatuses[0].restartCount}"))
		assert.NoDirExists(t, string(d.Machine("bootstrap")))
	})
	step(t, d, "in an empty directory, after a destroy", func(t *testing.T, d *harness.Dir) {
		d.Install("destroy", "cluster").OK(t)
		harness.Shell(`find "$1" -mindepth 1 -delete`, d.Path).OK(t)
		restored(t, d)
		assert.Equal(t, []string{"master-0", "master-1", "master-2", "worker-0"}, d.Nodes())
	})
}
