//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

func TestStatusTellsTheTruth(t *testing.T) {
	d := harness.NewDir(t, strings.Replace(harness.LocalConfig("truth", 1, 1), "name: worker,", "name: worker, labels: {colour: red},", 1))
	awaitState(t, d, "none")
	d.Create()
	for _, step := range []struct {
		name string
		test func(*testing.T, *harness.Dir)
	}{
		{"a healthy cluster", healthyStatus},
		{"a node cannot change the record of its pool", poolRecordIsGuarded},
		{"a worker's agent stops, and its disk fills", workerFaults},
		{"only its own expired certificate gives a silent worker its name", silentWorkerKeepsItsName},
		{"a worker that is made again gets its name", lostWorkerIsMadeAgain},
		{"etcd nears its quota, and reaches it", etcdFills},
		{"gather needs no API and no kubelet", gatherWithoutAPI},
		{"the master's agent stops and a worker dies", nobodyReports},
		{"every machine stops", allStopped},
	} {
		t.Run(step.name, func(t *testing.T) { step.test(t, d.In(t)) })
	}
}

// awaitState waits until status gives the state, and says each of the texts.
func awaitState(t *testing.T, d *harness.Dir, state string, texts ...string) {
	t.Helper()
	var output string
	harness.Eventually(t, func(t *assert.CollectT) {
		output = d.Install("status").OK(t)
		for _, text := range append(texts, "State: "+state) {
			assert.Contains(t, output, text)
		}
	})
	t.Log(output)
}

func healthyStatus(t *testing.T, d *harness.Dir) {
	awaitState(t, d, "healthy")
	var status struct {
		State     string
		Addresses struct{ API string }
		Machines  []struct{ Name, Address string }
		Nodes     []struct{ Name, Address string }
	}
	require.NoError(t, json.Unmarshal([]byte(d.Install("status", "-o", "json").OK(t)), &status))
	assert.Equal(t, "healthy", status.State)
	assert.Equal(t, fmt.Sprintf("https://%s:6443", d.Gateway()), status.Addresses.API)
	assert.Len(t, status.Machines, 2)
	assert.Equal(t, status.Machines, status.Nodes)

	d.Edit("install-config.yaml", "red", "blue")
	awaitState(t, d, "healthy", "Edits that are not applied yet\n  install-config.yaml: compute")
	d.Edit("install-config.yaml", "blue", "red")
}

func poolRecordIsGuarded(t *testing.T, d *harness.Dir) {
	const pair = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	worker := d.Machine("worker-0")
	annotate := func(subresource, key string) string {
		return worker.Exec("curl", "-sS", "--cacert", "/etc/cluster/pki/api-serving-ca.crt", "--cert", pair, "-X", "PATCH",
			"-H", "Content-Type: application/merge-patch+json", "-d", fmt.Sprintf(`{"metadata": {"annotations": {%q: "{}"}}}`, key),
			api.BalancedAPI+"/api/v1/nodes/"+worker.Name()+subresource).OK(t)
	}
	for _, subresource := range []string{"", "/status"} {
		assert.Contains(t, annotate(subresource, "other"), `"colour": "red"`)
		assert.Contains(t, annotate(subresource, "machine.openshift.io/from-pool"), "a node may not change the record")
	}
}

func workerFaults(t *testing.T, d *harness.Dir) {
	worker := d.Machine("worker-0")
	worker.Exec("systemctl", "stop", "cluster-agent").OK(t)
	awaitState(t, d, "degraded", worker.Name()+": cluster-agent does not answer")
	worker.Exec("systemctl", "start", "cluster-agent").OK(t)

	worker.Exec("sh", "-ec", "mount -t tmpfs -o size=1M tmpfs /var/lib/containerd; head -c 1000K /dev/zero >/var/lib/containerd/filler").OK(t)
	awaitState(t, d, "degraded", worker.Name()+": the disk of /var/lib/containerd is nearly full")
	worker.Exec("umount", "--lazy", "/var/lib/containerd").OK(t)
	awaitState(t, d, "healthy")
}

func etcdFills(t *testing.T, d *harness.Dir) {
	setQuota := func(bytes int) {
		d.Machine("master-0").Exec("sh", "-ec", `mkdir -p /run/systemd/system/etcd.service.d
			printf '[Service]\nEnvironment=ETCD_QUOTA_BACKEND_BYTES=%s\n' "$0" >/run/systemd/system/etcd.service.d/quota.conf
			systemctl daemon-reload; systemctl restart etcd`, fmt.Sprint(bytes)).OK(t)
	}
	// With these, the cluster's own writes cannot use up the rest of the quota.
	for i := range 8 {
		d.KubectlIn(strings.Repeat("x", 900_000), "create", "configmap", fmt.Sprint("filler-", i), "--from-file=text=/dev/stdin").OK(t)
	}
	var member struct {
		Size int `json:"dbSize,string"`
	}
	require.NoError(t, json.Unmarshal(askEtcd(t, d, "maintenance/status", "{}"), &member))
	setQuota(member.Size * 6 / 5)
	awaitState(t, d, "degraded", "etcd's database has", "of its quota")

	setQuota(member.Size / 2)
	awaitState(t, d, "degraded", "[ ] etcd accepts writes: its database has reached its quota")
	waited := d.Install("wait-for", "install-complete", "--timeout", "5s")
	assert.Equal(t, 6, waited.Code)
	assert.Contains(t, waited.Output, "NOSPACE")

	// The master clears the alarm once there is room.
	setQuota(2 << 30)
	awaitState(t, d, "healthy")
}

func gatherWithoutAPI(t *testing.T, d *harness.Dir) {
	master, worker := d.Machine("master-0"), d.Machine("worker-0")
	master.Exec("systemctl", "stop", "kube-apiserver").OK(t)
	defer master.Exec("systemctl", "start", "kube-apiserver")
	worker.Exec("systemctl", "stop", "kubelet").OK(t)
	defer worker.Exec("systemctl", "start", "kubelet")

	for _, command := range []string{"cluster", "bootstrap"} {
		d.Install("gather", command).OK(t)
		bundles, err := filepath.Glob(d.Join("log-bundle-*.tar.gz"))
		require.NoError(t, err)
		require.Len(t, bundles, 1)
		for m, line := range map[harness.Machine]string{master: "etcd is ready", worker: "Started kubelet"} {
			harness.Shell(`tar -xzOf "$1" --wildcards "*/$2/journal.txt" | grep -c "$3"`, bundles[0], m.Name(), line).OK(t)
		}
		require.NoError(t, os.Remove(bundles[0]))
	}
	awaitState(t, d, "degraded", master.Name()+": kube-apiserver", worker.Name()+": kubelet")
}

func nobodyReports(t *testing.T, d *harness.Dir) {
	awaitState(t, d, "healthy")
	d.Machine("master-0").Exec("systemctl", "stop", "cluster-agent").OK(t)
	d.Machine("worker-0").Kill().OK(t)
	awaitState(t, d, "degraded", "[ ] a master reports the cluster's health: the last report is from")
	waited := d.Install("wait-for", "install-complete", "--timeout", "5s")
	assert.Equal(t, 6, waited.Code)
	assert.Contains(t, waited.Output, "the last report is from")
}

func allStopped(t *testing.T, d *harness.Dir) {
	d.Machine("master-0").Kill().OK(t)
	d.Machine("gateway").Kill().OK(t)
	awaitState(t, d, "stopped")
}
