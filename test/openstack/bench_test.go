//go:build e2e

package openstack

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkDestroy removes 3 masters and 2 workers, with their service and bootstrap machines.
// It also reports the installer's peak memory while it uploads them an image of 512 MiB and the release.
func BenchmarkDestroy(b *testing.B) {
	p := newProject(b)
	for b.Loop() {
		b.StopTimer()
		d := p.newDir(b, 3, 2, "")
		require.NoError(b, os.Truncate(d.Join("os.img"), 512<<20))
		createUntil(b, d, provisioned, func(installer *os.Process) error {
			b.ReportMetric(harness.PeakMiB(b, installer), "create-MiB")
			return interrupt(installer)
		})
		b.StartTimer()
		d.Install("destroy", "cluster").OK(b)
	}
}
