//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/test/internal/harness"
)

func awaitReadiness(t *testing.T, d *harness.Dir, m harness.Machine, status string) {
	t.Helper()
	d.Kubectl("wait", "--for=condition=Ready="+status, "--timeout=3m", m.Node()).OK(t)
}

func silentWorkerKeepsItsName(t *testing.T, d *harness.Dir) {
	master, worker := d.Machine("master-0"), d.Machine("worker-0")
	uid := d.Get(t, worker.Node(), "{.metadata.uid}")
	worker.Exec("sh", "-ec", "systemctl stop cluster-agent kubelet; rm /var/lib/kubelet/pki/kubelet-client-*").OK(t)
	awaitReadiness(t, d, worker, "Unknown")

	worker.Exec("systemctl", "start", "cluster-agent").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, d.Get(t, "csr", `{.items[*].status.conditions[?(@.type=="Denied")].message}`), "kubectl delete node "+worker.Name())
	})

	// What a worker has after a year without power.
	signer := pki.Pair{
		Cert: []byte(master.Exec("cat", pki.KubeletSigner.CertFile(api.PKIDir)).OK(t)),
		Key:  []byte(master.Exec("cat", pki.KubeletSigner.KeyFile(api.PKIDir)).OK(t)),
	}
	expired, err := signer.Issue(pki.Leaf{Name: "system:node:" + worker.Name(), Groups: []string{"system:nodes"}, Client: true, Lifetime: -time.Second}, time.Now())
	require.NoError(t, err)
	worker.Exec("sh", "-ec", `systemctl stop cluster-agent; cd /var/lib/kubelet/pki
		echo "$1" >expired.pem; ln -s "$PWD/expired.pem" kubelet-client-current.pem; systemctl start cluster-agent`, "sh", string(expired.PEM())).OK(t)
	awaitReadiness(t, d, worker, "True")
	assert.Equal(t, uid, d.Get(t, worker.Node(), "{.metadata.uid}"))
}

func lostWorkerIsMadeAgain(t *testing.T, d *harness.Dir) {
	worker := d.Machine("worker-0")
	worker.PowerOff(t)
	harness.Shell(`umount --lazy "$1/rootfs"; rm -rf "$1"`, string(worker)).OK(t)
	assert.Contains(t, d.Apply(), "delete Node "+worker.Name())
	awaitState(t, d, "healthy")
}
