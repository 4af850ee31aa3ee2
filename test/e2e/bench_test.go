//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkCluster reports medians, and the installer's largest resident size.
func BenchmarkCluster(b *testing.B) {
	for _, size := range []struct{ masters, workers int }{{1, 1}, {3, 2}} {
		b.Run(fmt.Sprintf("%d+%d", size.masters, size.workers), func(b *testing.B) {
			var creates, destroys []time.Duration
			var peakKiB int64
			for b.Loop() {
				d := harness.NewDir(b, harness.LocalConfig("bench", size.masters, size.workers))
				start := time.Now()
				result := d.Create()
				created := time.Now()
				d.Install("destroy", "cluster").OK(b)
				creates, destroys = append(creates, created.Sub(start)), append(destroys, time.Since(created))
				peakKiB = max(peakKiB, result.State.SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(creates), "create-s")
			b.ReportMetric(median(destroys), "destroy-s")
			b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}

// BenchmarkOneMoreWorker times a whole `create cluster`, which ends when the worker is Ready.
func BenchmarkOneMoreWorker(b *testing.B) {
	d := harness.NewDir(b, harness.LocalConfig("bench", 1, 1))
	d.Create()
	var times []time.Duration
	for b.Loop() {
		d.Write("install-config.yaml", harness.LocalConfig("bench", 1, 2+len(times)))
		start := time.Now()
		d.Create()
		times = append(times, time.Since(start))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times), "create-s")
}
