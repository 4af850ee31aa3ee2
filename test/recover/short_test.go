//go:build e2e

package recover

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestShortRecovery(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("recover", 1, 0))
	d.Write("manifests/mine.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}")
	d.Create()
	key, public := harness.NewSSHKey(t)
	file := filepath.Join(t.TempDir(), "my backup")

	step(t, d, "a kubeconfig has the rights of its groups, until it expires", func(t *testing.T, d *harness.Dir) {
		as := func(ttl string, args ...string) harness.Result {
			text, err := d.Command("create", "kubeconfig", "--user", "deploy", "--group", "ci", "--ttl", ttl).Output()
			require.NoError(t, err)
			d.Write("deploy.kubeconfig", string(text))
			return d.Kubectl(append(args, "--kubeconfig", d.Join("deploy.kubeconfig"))...)
		}
		assert.Contains(t, as("1h", "get", "configmap/mine").Output, `User "deploy" cannot get`)
		d.Kubectl("create", "rolebinding", "ci", "--clusterrole", "view", "--group", "ci").OK(t)
		harness.Eventually(t, func(t *assert.CollectT) { as("1h", "get", "configmap/mine").OK(t) })
		assert.Contains(t, as("1ns", "get", "configmap/mine").Output, "You must be logged in")
	})
	step(t, d, "the only master is replaced, and no write is lost", func(t *testing.T, d *harness.Dir) {
		ledger := d.StartLedger()
		replace(t, d, "master-0", d.Machine("master-0").ID(t))
		assertMembers(t, d, 1)
		ledger.AssertNothingLost(t)
	})
	step(t, d, "a backup is private, and replaces no file", func(t *testing.T, d *harness.Dir) {
		setMark(t, d, "before")
		assert.Contains(t, backUp(t, d, file, "--recipient", public), "no data of volumes")
		info, err := os.Stat(file)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
		refused(t, d, "replaces no file", "create", "backup", "--file", file)
		assert.Contains(t, d.Install("create", "backup").OK(t), "is not encrypted")
		setMark(t, d, "after")
	})
	step(t, d, "what is refused stops nothing", func(t *testing.T, d *harness.Dir) {
		starts := d.Machine("master-0").Starts(t, "etcd*", "kube*")
		refused(t, d, "--identity", restoreArgs(file)...)
		refused(t, d, "cut short", restoreArgs(altered(t, file, func(b []byte) []byte { return b[:len(b)/2] }), "--identity", key)...)
		refused(t, d, "altered", restoreArgs(altered(t, file, func(b []byte) []byte { b[len(b)/2]++; return b }), "--identity", key)...)
		refused(t, d, "neither a backup nor", restoreArgs(key)...)
		refused(t, d, "is no file", restoreArgs("mistyped")...)
		refused(t, d, "add --yes", "restore", "cluster", "--from", file, "--identity", key)
		assert.Contains(t, d.Install(restoreArgs(file, "--identity", key, "--dry-run", "-o", "json")...).OK(t), `"action": "restore"`)
		assert.Equal(t, starts, d.Machine("master-0").Starts(t, "etcd*", "kube*"))
		assert.Equal(t, "after", mark(t, d))
	})
	step(t, d, "a lost directory comes back, and restores the cluster", func(t *testing.T, d *harness.Dir) {
		again := d.In(t)
		again.Path = filepath.Join(t.TempDir(), "again")
		assert.Contains(t, again.Install(restoreArgs(file, "--identity", key, "--dry-run")...).OK(t), "restore the directory")
		again.Write("manifests/mine.yaml", "newer work")
		refused(t, again, "is no install directory", restoreArgs(file, "--identity", key)...)
		refused(t, again, "manifests/mine.yaml", "restore", "directory", "--from", file, "--identity", key)
		again.Remove("manifests/mine.yaml")
		again.Install("restore", "directory", "--from", file, "--identity", key).OK(t)
		assert.Equal(t, d.Read("manifests/mine.yaml"), again.Read("manifests/mine.yaml"))
		assert.Contains(t, again.Apply(), "The cluster matches the directory")

		restore(t, again, file, "--identity", key)
		assert.Equal(t, "before", mark(t, again))
		refused(t, d, "behind its cluster", restoreArgs(file, "--identity", key)...)
	})
}
