//go:build e2e

package bench

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkLastRelease has this installer and the last release's take turns at an install of 1+1. It also compares their agents' memory.
func BenchmarkLastRelease(b *testing.B) {
	released, err := filepath.Abs("../../bin/last-release/bin/openshift-install")
	require.NoError(b, err)
	f := figures{}
	for b.Loop() {
		for _, installer := range []struct{ name, program string }{{"released", released}, {"ours", harness.Installer(b)}} {
			d := harness.NewDir(b, harness.LocalConfig("bench", 1, 1))
			d.Program = installer.program
			syscall.Sync()
			f.time(installer.name, func() { d.Create() })
			time.Sleep(5 * time.Second)
			for _, role := range []string{"master", "worker"} {
				addAgentMemory(b, f, installer.name+"."+role, d.Machine(role+"-0"))
			}
			d.Install("destroy", "cluster").OK(b)
		}
	}
	b.Logf("Seconds in each round: ours %.1f, the last release's %.1f", f["ours-s"], f["released-s"])
	f.report(b)
	f.compare(b, "ours", "released")
}
