//go:build e2e

package bench

import (
	"testing"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkLaptop takes turns at installs of 1+1 without and with two add-ons, and stops and starts the latter.
func BenchmarkLaptop(b *testing.B) {
	config, f := harness.LocalConfig("bench", 1, 1), figures{}
	for b.Loop() {
		plain := harness.NewDir(b, config)
		f.run(b, "plain", plain.Command("create", "cluster"))
		plain.Install("destroy", "cluster").OK(b)

		d := harness.NewDir(b, config+"addons: [loadbalancer, storage]\n")
		f.run(b, "addons", d.Command("create", "cluster"))
		f.run(b, "stop", d.Command("stop", "cluster"))
		f.run(b, "start", d.Command("start", "cluster"))
		d.Install("destroy", "cluster").OK(b)
	}
	f.report(b)
}
