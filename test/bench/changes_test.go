//go:build e2e

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkChanges times a whole `create cluster` after each kind of edit, on one cluster of 3+3.
func BenchmarkChanges(b *testing.B) {
	base := harness.LocalConfig("bench", 3, 3)
	d := harness.NewDir(b, base)
	d.Create()

	b.Run("idle", func(b *testing.B) {
		time.Sleep(time.Minute) // for the garbage of the install to be collected
		f := figures{}
		for b.Loop() {
			time.Sleep(5 * time.Second)
			for _, role := range []string{"master", "worker"} {
				addAgentMemory(b, f, role, d.Machine(role+"-0"), d.Machine(role+"-1"), d.Machine(role+"-2"))
			}
		}
		f.report(b)
	})

	// Each edit stays when the next kind is timed.
	var label, pods, ttl string
	for _, kind := range []struct {
		name string
		edit func(d *harness.Dir, n int)
	}{
		{"nothing", nil},
		{"label", func(_ *harness.Dir, n int) { label = fmt.Sprintf(" labels: {round: r%d},", n) }},
		{"manifest", func(d *harness.Dir, n int) {
			d.Write("manifests/mine.yaml", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}, data: {round: r%d}}", n))
		}},
		{"kubelet", func(_ *harness.Dir, n int) { pods = fmt.Sprintf(" kubelet: {maxPods: %d},", 200+n) }},
		{"flag", func(_ *harness.Dir, n int) {
			ttl = fmt.Sprintf("kubernetes: {apiServer: {extraArgs: {event-ttl: %dh}}}\n", 2+n)
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			d, f := d.In(b), figures{}
			for n := 0; b.Loop(); n++ {
				if kind.edit != nil {
					kind.edit(d, n)
					d.Write(harness.ConfigFile, strings.Replace(base, "name: worker,", "name: worker,"+label+pods, 1)+ttl)
				}
				output := f.run(b, "create", d.Command("create", "cluster", "--timeout", "10m"))
				require.Equal(b, kind.edit != nil, strings.Contains(output, "Plan:"), output)
			}
			f.report(b)
		})
	}
}

// addAgentMemory adds, for each machine, the sum over its cluster-agent processes. Pss counts a share of the
// program's pages, which on local may be shared between machines. RssAnon is what the processes have for themselves.
func addAgentMemory(b *testing.B, f figures, role string, machines ...harness.Machine) {
	for _, m := range machines {
		lines := m.Exec("sh", "-c", `for process in /proc/[0-9]*; do
			case $(readlink "$process/exe") in *cluster-agent*) grep -h -E '^(Pss|RssAnon):' "$process/smaps_rollup" "$process/status" ;; esac
		done`).OK(b)
		sums := map[string]float64{}
		for line := range strings.Lines(lines) {
			words := strings.Fields(line)
			kibibytes, err := strconv.ParseFloat(words[1], 64)
			require.NoError(b, err)
			sums[strings.TrimSuffix(words[0], ":")] += kibibytes / 1024
		}
		require.Len(b, sums, 2)
		for name, sum := range sums {
			f.add(role+"-"+name+"-MiB", sum)
		}
	}
}
