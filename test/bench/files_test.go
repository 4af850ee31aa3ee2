//go:build e2e

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkFiles compares the work that needs no machine: keys, certificates and configs.
func BenchmarkFiles(b *testing.B) {
	const bare = "apiVersion: v1\nbaseDomain: cluster.test\nmetadata: {name: bench}\n"
	f := figures{}
	for b.Loop() {
		for name, platform := range map[string]string{"url": "{none: {releaseURL: 'http://files.cluster.test'}}", "inline": "{none: {}}", "local": "{local: {}}"} {
			d := harness.NewDir(b, bare+"platform: "+platform)
			syscall.Sync()
			f.run(b, name, d.Command("create", "ignition-configs"))
		}

		dir := b.TempDir()
		config := filepath.Join(dir, "kubeadm.yaml")
		require.NoError(b, os.WriteFile(config, []byte(initConfig(b, lock.Embedded().Default, "master-0", address(0), filepath.Join(dir, "pki"))), 0o600))
		syscall.Sync()
		f.run(b, "kubeadm", exec.Command("sh", "-ec", `
			kubeadm init phase certs all --config "$1"
			kubeadm init phase kubeconfig all --config "$1" --kubeconfig-dir "$2"`, "sh", config, dir))
	}
	f.report(b)
	for _, name := range []string{"url", "inline", "local"} {
		f.compare(b, name, "kubeadm")
	}
}

// BenchmarkVersion is the cost of starting the packed file.
func BenchmarkVersion(b *testing.B) {
	f := figures{}
	for b.Loop() {
		f.run(b, "version", exec.Command(harness.Installer(b), "version"))
	}
	f.report(b)
}
