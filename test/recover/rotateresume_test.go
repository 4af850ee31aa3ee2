//go:build e2e

package recover

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// cutOff keeps a machine from the installer, which would start one that is off.
func cutOff(t *testing.T, m harness.Machine) (reconnect func()) {
	m.Exec("systemctl", "stop", "cluster-journal.socket", "cluster-journal.service").OK(t)
	return func() { m.Exec("systemctl", "start", "cluster-journal.socket").OK(t) }
}

func TestRotateResumes(t *testing.T) {
	t.Parallel()
	d := harness.NewDir(t, harness.LocalConfig("resume", 1, 2))
	d.Create()
	setMark(t, d, "before")
	addTokenSecret(t, d)
	keepCertificates(t, d)
	file := filepath.Join(t.TempDir(), "backup")
	backUp(t, d, file)
	setMark(t, d, "after")
	old, oldPoolToken, oldToken := d.Copy(), poolToken(t, d), withToken(t, d, secretToken(t, d))
	away := d.Machine("worker-1")

	step(t, d, "a node that does not answer is named before anything changes", func(t *testing.T, d *harness.Dir) {
		defer cutOff(t, away)()
		refused(t, d, away.Name()+". Nothing was changed", rotateArgs()...)
		assert.Equal(t, old.Read("worker.ign"), d.Read("worker.ign"))
	})
	step(t, d, "it is killed in each step", func(t *testing.T, d *harness.Dir) {
		killAt(t, d, "Updating "+d.Machine("master-0").Name(), rotateArgs()...)
		refused(t, d, "run `rotate credentials` first", "upgrade", "cluster")
		refused(t, d, "run `rotate credentials` first", rotateArgs("--only", "pool-tokens")...)
		killAt(t, d, "Verifying step 1", rotateArgs()...)
		assert.Contains(t, d.Install("status").OK(t), "`rotate credentials` did not finish")
		killAt(t, d, "Step 2 of 3", rotateArgs()...)
		killAt(t, d, "Updating "+d.Machine("worker-0").Name(), rotateArgs()...)
		assert.Equal(t, "200", configStatus(d, oldPoolToken))
		assert.Equal(t, "200", configStatus(d, poolToken(t, d)))
		killAt(t, d, "Rewriting the Secrets", rotateArgs()...)
	})
	step(t, d, "a node that does not answer keeps the old keys from being dropped", func(t *testing.T, d *harness.Dir) {
		defer cutOff(t, away)()
		refused(t, d, "do not answer: "+away.Name(), rotateArgs()...)
		whoami(old).OK(t)
	})
	step(t, d, "it ends", func(t *testing.T, d *harness.Dir) {
		killAt(t, d, "Updating "+d.Machine("worker-0").Name(), rotateArgs()...)
		killAt(t, d, "Verifying step 3", rotateArgs()...)
		t.Log(d.Install(rotateArgs()...).OK(t))
		d.Install("status", "--check").OK(t)
		assertOldCertificatesRefused(t, d)
		assert.Equal(t, "after", mark(t, d))
		assert.Contains(t, d.Apply(), "The cluster matches the directory")
	})
	step(t, d, "a directory from before is refused", func(t *testing.T, d *harness.Dir) {
		again := d.In(t)
		again.Path = filepath.Join(t.TempDir(), "again")
		again.Install("restore", "directory", "--from", file).OK(t)
		for _, args := range [][]string{{"create", "cluster", "--take-over"}, {"create", "backup"}, {"reboot", "nodes"}, restoreArgs(file), rotateArgs()} {
			refused(t, again, "credentials have been rotated", args...)
		}
		assert.Contains(t, again.Install("status").Output, "from before a rotation")
	})
	step(t, d, "a backup from before is restored, without its credentials", func(t *testing.T, d *harness.Dir) {
		restore(t, d, file)
		assert.Equal(t, "before", mark(t, d))
		assertOneNewKey(t, d)
		assertOldCertificatesRefused(t, d)
		assert.Contains(t, whoami(oldToken).Output, notLoggedIn)
		assert.Contains(t, whoami(withToken(t, d, old.Read("auth/kubeadmin-password"))).Output, notLoggedIn)
		whoami(withToken(t, d, secretToken(t, d))).OK(t)
		assert.Equal(t, "403", configStatus(d, oldPoolToken))
		assert.Equal(t, d.Machine("master-0").Exec("cat", "/etc/cluster/pki/api-serving-ca.crt").OK(t), d.Get(t, "configmap/kube-root-ca.crt", `{.data.ca\.crt}`))
	})
	step(t, d, "a worker and a master that boot later join", func(t *testing.T, d *harness.Dir) {
		d.Edit(harness.ConfigFile, "name: worker, replicas: 2", "name: worker, replicas: 3")
		d.Apply()
		require.Contains(t, d.Nodes(), "worker-2")
		d.Install(replaceArgs("master-0")...).OK(t)
		d.Install("status", "--check").OK(t)
	})
}

func TestRotateParts(t *testing.T) {
	t.Parallel()
	d := harness.NewDir(t, harness.LocalConfig("parts", 1, 1))
	d.Create()
	worker, first := d.Machine("worker-0"), filepath.Join(t.TempDir(), "first")
	setMark(t, d, "before")
	backUp(t, d, first)
	only := func(t *testing.T, d *harness.Dir, parts string) {
		t.Log(d.Install(rotateArgs("--only", parts)...).OK(t))
		d.Install("status", "--check").OK(t)
	}

	step(t, d, "bad input changes nothing", func(t *testing.T, d *harness.Dir) {
		refused(t, d, "give some of cas, kubeconfig", rotateArgs("--only", "everything")...)
		refused(t, d, "may not be empty", rotateArgs("--only", "")...)
	})
	step(t, d, "the key for Secrets concerns no worker, and an older copy cannot take it back", func(t *testing.T, d *harness.Dir) {
		old, starts := d.Copy(), worker.Starts(t, "kube*", "cluster-agent*")
		only(t, d, "encryption-key")
		assertOneNewKey(t, d)
		assert.Equal(t, starts, worker.Starts(t, "kube*", "cluster-agent*"))
		assert.Equal(t, old.Read("auth/kubeconfig"), d.Read("auth/kubeconfig"))
		refused(t, old, "credentials have been rotated", "create", "cluster", "--take-over")

		later := filepath.Join(t.TempDir(), "later")
		backUp(t, d, later)
		refused(t, old, "credentials have been rotated", restoreArgs(later)...)
		d.Machine("master-0").Exec("systemctl", "stop", "kube-apiserver").OK(t)
		refused(t, old, "credentials have been rotated", restoreArgs(first)...)
		d.Machine("master-0").Exec("systemctl", "start", "kube-apiserver").OK(t)
		harness.Eventually(t, func(t *assert.CollectT) { d.Install("status", "--check").OK(t) })
	})
	step(t, d, "an edited kubeconfig stays as it is until it is moved", func(t *testing.T, d *harness.Dir) {
		d.Kubectl("config", "set-context", "--current", "--namespace", "mine").OK(t)
		refused(t, d, "Move your version elsewhere", rotateArgs("--only", "kubeconfig")...)
		old := d.Copy()
		d.Remove("auth/kubeconfig")
		only(t, d, "kubeconfig")
		assert.Contains(t, whoami(old).Output, notLoggedIn)
		assert.Equal(t, "system:admin", whoami(d).OK(t))
	})
	step(t, d, "a kubeadmin password that was revoked stays so", func(t *testing.T, d *harness.Dir) {
		d.Kubectl("delete", "secret", "--namespace", "kube-system", "bootstrap-token-kubadm").OK(t)
		only(t, d, "kubeadmin-password")
		assert.Contains(t, whoami(withToken(t, d, d.Read("auth/kubeadmin-password"))).Output, notLoggedIn)
	})
	step(t, d, "pods get new tokens although no revision restarts kubelet", func(t *testing.T, d *harness.Dir) {
		d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
		d.StartPod("old", "nodeName: "+worker.Name())
		old, oldPoolToken := withToken(t, d, podToken(t, d, "old")), poolToken(t, d)
		only(t, d, "service-account-key,pool-tokens")
		assert.Contains(t, whoami(old).Output, notLoggedIn)
		whoami(withToken(t, d, podToken(t, d, "old"))).OK(t)
		assert.Equal(t, "403", configStatus(d, oldPoolToken))
	})
	step(t, d, "a new master restores a backup from before them all", func(t *testing.T, d *harness.Dir) {
		d.Machine("master-0").Lose(t)
		restore(t, d, first)
		assert.Equal(t, "before", mark(t, d))
		assertOneNewKey(t, d)
	})
}
