//go:build e2e

package aws

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/moto"
)

// BenchmarkFirstResource times `create cluster` in a new directory until the first request that would make something.
// That includes the checks and OpenTofu's plan. own-s is the part before OpenTofu starts.
func BenchmarkFirstResource(b *testing.B) {
	endpoint := moto.Start(b, "127.0.0.1", stockImages(b)...)
	seed(b, endpoint)
	var own time.Duration
	for b.Loop() {
		d, start := harness.NewDir(b, config("demo", 3, 3)), time.Now()
		killAt(b, endpoint, d, func(c moto.Call) bool {
			return strings.Contains(c.Action, ":Create") || c.Action == "ec2:AllocateAddress"
		})
		marker, err := os.Stat(d.Join("terraform.applying"))
		require.NoError(b, err)
		own += marker.ModTime().Sub(start)
	}
	b.ReportMetric(own.Seconds()/float64(b.N), "own-s")
}

// BenchmarkProvision reports the installer's peak memory, without OpenTofu, once all is made and uploaded.
func BenchmarkProvision(b *testing.B) {
	for b.Loop() {
		endpoint := moto.Start(b, "127.0.0.1", stockImages(b)...)
		seed(b, endpoint)
		d := harness.NewDir(b, config("demo", 3, 3))
		d.Env = endpoint.Env()
		provisionThen(b, d, func(installer *os.Process) { b.ReportMetric(harness.PeakMiB(b, installer), "peak-MiB") })
	}
}

// BenchmarkDestroy removes three zones, three masters, three workers and a bootstrap machine.
func BenchmarkDestroy(b *testing.B) {
	a := newBusyAccount(b)
	for b.Loop() {
		b.StopTimer()
		m := owner(b, a.Endpoint, firstID)
		c := m.cluster(m.network())
		c.publish(a.publicZone)
		c.addBootstrap()
		d := lostDir(b, a.Endpoint, firstID)
		b.StartTimer()
		destroy(b, d)
	}
}
