//go:build e2e

package openstack

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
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
			b.ReportMetric(peakMiB(b, installer), "create-MiB")
			return interrupt(installer)
		})
		b.StartTimer()
		d.Install("destroy", "cluster").OK(b)
	}
}

func peakMiB(b *testing.B, process *os.Process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	require.NoError(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kibibytes / 1024
}
