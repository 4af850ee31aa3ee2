//go:build e2e

// Package bench times the built installer, and kubeadm on the same machines.
package bench

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// figures holds what each round measured, by unit.
type figures map[string][]float64

func (f figures) add(unit string, value float64) { f[unit] = append(f[unit], value) }

// time adds how long work takes.
func (f figures) time(name string, work func()) {
	start := time.Now()
	work()
	f.add(name+"-s", time.Since(start).Seconds())
}

// run adds the time and the peak memory of a command, and returns its output.
// GNU time starts it, because a child of this process would inherit its larger peak.
func (f figures) run(b *testing.B, name string, cmd *exec.Cmd) (output string) {
	timed := exec.Command("time", append([]string{"--format", "peak %M"}, cmd.Args...)...)
	timed.Dir, timed.Env = cmd.Dir, cmd.Env
	f.time(name, func() { output = harness.Run(timed).OK(b) })
	words := strings.Fields(output)
	kibibytes, err := strconv.ParseFloat(words[len(words)-1], 64)
	require.NoError(b, err)
	f.add(name+"-MiB", kibibytes/1024)
	return output
}

func (f figures) median(unit string) float64 {
	sorted := slices.Sorted(slices.Values(f[unit]))
	return sorted[len(sorted)/2]
}

// report gives the medians.
func (f figures) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for unit := range f {
		b.ReportMetric(f.median(unit), unit)
	}
}

// compare gives one time as a share of another.
func (f figures) compare(b *testing.B, name, other string) {
	b.ReportMetric(f.median(name+"-s")/f.median(other+"-s"), name+"/"+other)
}
