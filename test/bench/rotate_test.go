//go:build e2e

package bench

import (
	"testing"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkRotate times `rotate credentials` on one cluster of 3+3.
func BenchmarkRotate(b *testing.B) {
	d := harness.NewDir(b, harness.LocalConfig("bench", 3, 3))
	d.Create()
	f := figures{}
	for b.Loop() {
		b.Log(f.run(b, "rotate", d.Command("rotate", "credentials", "--timeout", "15m")))
	}
	f.report(b)
}
