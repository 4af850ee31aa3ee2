//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestBadInputCreatesNothing(t *testing.T) {
	config := harness.LocalConfig("bad", 1, 1) + "networking: {machineNetwork: [{cidr: 10.77.0.0/24}]}\n"
	for _, c := range []struct {
		name    string
		arrange func(t *testing.T, d *harness.Dir, create *exec.Cmd)
		code    int
		message string
	}{
		{"no root", func(t *testing.T, d *harness.Dir, create *exec.Cmd) {
			// The checkout may be closed to other users.
			create.Path = filepath.Join(filepath.Dir(d.Path), "installer")
			harness.Shell(`cp "$1" "$2"; chmod 755 "$3/../.." "$3/.."; chown -R 65534 "$3"`, harness.Installer(t), create.Path, d.Path).OK(t)
			create.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}, 4, "needs root.*sudo"},
		{"a missing host tool", func(t *testing.T, _ *harness.Dir, create *exec.Cmd) {
			create.Env = append(create.Env, "PATH="+t.TempDir())
		}, 4, "apt-get install runc iptables"},
		{"too little disk", func(t *testing.T, _ *harness.Dir, _ *exec.Cmd) {
			harness.Shell("mount -t tmpfs -o size=100m tmpfs " + harness.LocalRoot).OK(t)
			t.Cleanup(func() { harness.Shell("umount " + harness.LocalRoot).OK(t) })
		}, 4, "too little disk.* 100 MiB free"},
		{"a machine network that overlaps a host route", func(t *testing.T, _ *harness.Dir, _ *exec.Cmd) {
			harness.Shell("ip route add 10.77.0.0/16 dev lo").OK(t)
			t.Cleanup(func() { harness.Shell("ip route delete 10.77.0.0/16").OK(t) })
		}, 4, "overlaps this host's route to 10.77.0.0/16 on lo.*networking.machineNetwork"},
		{"a second installer", func(t *testing.T, d *harness.Dir, _ *exec.Cmd) {
			lock := flock.New(d.Path, flock.SetFlag(os.O_RDONLY))
			require.NoError(t, lock.Lock())
			t.Cleanup(func() { assert.NoError(t, lock.Close()) })
		}, 1, "another"},
		{"a damaged state file", func(t *testing.T, d *harness.Dir, _ *exec.Cmd) {
			d.Install("create", "manifests").OK(t)
			require.NoError(t, os.Truncate(d.Join(".openshift_install_state.json"), 100))
		}, 1, "openshift_install_state.json is damaged"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := harness.NewDir(t, config)
			create := d.Command("create", "cluster", "--timeout", "1m")
			c.arrange(t, d, create)
			files := func() string {
				return harness.Shell(`find "$1" -type f ! -name .openshift_install.log -exec sha256sum {} + | sort`, d.Path).OK(t)
			}
			hostBefore, filesBefore := harness.Host(t), files()

			result := harness.Run(create)
			assert.Equal(t, c.code, result.Code, result.Output)
			assert.Regexp(t, c.message, result.Output)
			assert.Equal(t, filesBefore, files())
			harness.AssertNoTrace(t, hostBefore)
		})
	}
}

func TestDamagedReleaseStopsTheInstall(t *testing.T) {
	damaged := filepath.Join(t.TempDir(), "release.zip")
	// The middle of the archive is inside some component.
	harness.Shell(`cp "$1" "$2"; printf 'damage' | dd of="$2" bs=1 seek=$(($(stat -c %s "$2") / 2)) conv=notrunc`, harness.Installer(t), damaged).OK(t)
	d := harness.NewDir(t, harness.LocalConfig("damaged", 1, 0))
	// A component that the cache holds is not read from the release.
	d.Env = []string{"OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE=" + damaged, harness.OwnCache(t, t.TempDir())}
	result := d.Install("create", "cluster", "--timeout", "1m")
	assert.NotZero(t, result.Code)
	assert.Regexp(t, `(kube[a-z-]+|etcd|coredns|cluster-agent).*(digest|sha256)`, result.Output)
	assert.NoDirExists(t, string(d.Machine("master-0")))
}
