//go:build e2e

package recover

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/installer/installer/test/internal/harness"
)

func TestThreeMasters(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("recover", 3, 1))
	d.Create()
	workload, file := harness.WorkloadArchive(t), filepath.Join(t.TempDir(), "backup")
	masters := []harness.Machine{d.Machine("master-0"), d.Machine("master-1"), d.Machine("master-2")}
	d.Install("load", "image", workload).OK(t)
	d.StartPod("old", "nodeName: "+d.Machine("worker-0").Name())

	step(t, d, "a watcher sees the restored state, and a newer worker and edit stay", func(t *testing.T, d *harness.Dir) {
		setMark(t, d, "before")
		backUp(t, d, file)
		setMark(t, d, "after")
		d.Edit(harness.ConfigFile, "name: worker, replicas: 1", "name: worker, replicas: 2, labels: {edit: later}, kubelet: {maxPods: 77}")
		d.Apply()
		d.Install("load", "image", workload).OK(t)
		// The newer worker gets a second subnet, so that the restore gives it another than its bridge has.
		newer := d.Machine("worker-1")
		d.StartPod("new", "nodeName: "+newer.Name())
		d.Kubectl("delete", "pod/new", newer.Node()).OK(t)
		newer.Exec("systemctl", "restart", "kubelet", "cluster-agent").OK(t)
		harness.Eventually(t, func(t *assert.CollectT) { assert.NotEmpty(t, d.Get(t, newer.Node(), "{.spec.podCIDR}")) })
		subnet, seen := d.Get(t, newer.Node(), "{.spec.podCIDR}"), watchMark(t, d)
		require.Equal(t, "after", seen())

		restore(t, d, file)
		assert.Equal(t, "before", mark(t, d))
		harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, "before", seen()) })
		assert.Equal(t, "later 77", d.Get(t, newer.Node(), "{.metadata.labels.edit} {.status.capacity.pods}"))
		assert.NotContains(t, []string{"", subnet}, d.Get(t, newer.Node(), "{.spec.podCIDR}"))
		assert.Equal(t, "0", d.Get(t, "pod/old", "{.status.containerStatuses[0].restartCount}"))
		d.StartPod("new", "nodeName: "+newer.Name())
		harness.Eventually(t, func(t *assert.CollectT) { d.GetFrom("old", "http://new").OK(t) })
	})
	step(t, d, "with quorum lost and a kill at each step, and a Node that has left", func(t *testing.T, d *harness.Dir) {
		file := filepath.Join(t.TempDir(), "backup")
		d.Kubectl("delete", "pod/new").OK(t)
		backUp(t, d, file)
		d.Edit(harness.ConfigFile, "name: worker, replicas: 2", "name: worker, replicas: 1")
		d.Apply()
		setMark(t, d, "after")
		for _, m := range masters[:2] {
			m.Exec("sh", "-ec", "systemctl stop etcd; rm -r /var/lib/etcd/member").OK(t)
		}
		assert.Contains(t, backUp(t, d, file+".2"), "The data is that of "+masters[2].Name())
		masters[1].PowerOff(t)

		for _, text := range []string{"Plan: apply", "Stopping the control plane", "Restarting the workers", "Starting the control plane"} {
			killAt(t, d, text, restoreArgs(file)...)
		}
		refused(t, d, "a restore has not ended", "create", "cluster")
		killAt(t, d, "The API answers", restoreArgs(file)...)
		killAt(t, d, "Plan: set pool", restoreArgs(file)...)
		t.Log(d.Apply())
		assert.Equal(t, "member\n", masters[0].Exec("ls", "/var/lib/etcd").OK(t))
		assert.Equal(t, "before", mark(t, d))
		assert.Equal(t, []string{"master-0", "master-1", "master-2", "worker-0"}, d.Nodes())
	})
	step(t, d, "from a snapshot that a master keeps", func(t *testing.T, d *harness.Dir) {
		setMark(t, d, "scheduled")
		setAgentVariable(t, masters[2], "CLUSTER_AGENT_SNAPSHOT_PERIOD=1s")
		listed := func(t require.TestingT) []string {
			return regexp.MustCompile(masters[2].Name()+`-\d+`).FindAllString(d.Install("status").OK(t), -1)
		}
		var first string
		harness.Eventually(t, func(t *assert.CollectT) {
			names := listed(t)
			require.NotEmpty(t, names)
			if first == "" {
				first = names[0]
			}
			require.NotContains(t, names, first)
			require.Len(t, names, 4)
		})
		setAgentVariable(t, masters[2], "CLUSTER_AGENT_SNAPSHOT_PERIOD=")
		setMark(t, d, "after")
		restore(t, d, listed(t)[0])
		assert.Equal(t, "scheduled", mark(t, d))
	})
	step(t, d, "masters make room and clear the alarm", func(t *testing.T, d *harness.Dir) {
		for _, m := range masters {
			m.Exec("sh", "-ec", `mkdir -p /run/systemd/system/etcd.service.d
				printf '[Service]\nEnvironment=ETCD_QUOTA_BACKEND_BYTES=25000000\n' >/run/systemd/system/etcd.service.d/quota.conf
				systemctl daemon-reload; systemctl restart etcd`).OK(t)
		}
		n := 0
		harness.Eventually(t, func(t *assert.CollectT) {
			n++
			d.Kubectl("delete", "--ignore-not-found", "configmap", fmt.Sprint("filler-", n-1))
			assert.Contains(t, d.KubectlIn(strings.Repeat("x", 900_000), "create", "configmap", fmt.Sprint("filler-", n), "--from-file=text=/dev/stdin").Output, "space exceeded")
		})
		backUp(t, d, file+".alarm")
		harness.Eventually(t, func(t *assert.CollectT) {
			d.Install("status", "--check").OK(t)
			for _, m := range masters {
				size, err := strconv.Atoi(strings.TrimSpace(m.Exec("stat", "--format=%s", "/var/lib/etcd/member/snap/db").OK(t)))
				require.NoError(t, err)
				assert.Less(t, size, 20_000_000)
			}
		})
		setMark(t, d, "written")
		// That data has the alarms of members which the restore does away with.
		restore(t, d, file+".alarm")
		setMark(t, d, "written")
	})
	step(t, d, "another cluster refuses the backup and the snapshot", func(t *testing.T, d *harness.Dir) {
		other := harness.NewDir(t, harness.LocalConfig("other", 1, 0))
		other.Create()
		refused(t, other, "it is of cluster "+d.InfraID(), restoreArgs(file)...)
		snapshots, err := filepath.Glob(d.Join("snapshots/*"))
		require.NoError(t, err)
		refused(t, other, "snapshot of another cluster", restoreArgs(snapshots[0])...)
	})
}

// watchMark returns what the cache of an ordinary controller has.
func watchMark(t *testing.T, d *harness.Dir) func() string {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(d.Read("auth/kubeconfig")))
	require.NoError(t, err)
	factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(config), 0)
	secrets := factory.Core().V1().Secrets().Lister().Secrets(corev1.NamespaceDefault)
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())
	return func() string {
		secret, err := secrets.Get("mark")
		if err != nil {
			return err.Error()
		}
		return secret.Labels["mark"]
	}
}
