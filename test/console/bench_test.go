//go:build e2e

package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// BenchmarkConsole has one master and two workers. It reports the add-on's memory, and then the median and the slowest load of each page among 1,000 pods.
func BenchmarkConsole(b *testing.B) {
	d := harness.NewDir(b, harness.LocalConfig("demo", 1, 2)+"addons: [ingress, monitoring]\n")
	d.Create()
	s := startConsole(b, d)
	time.Sleep(2 * time.Minute)
	used := s.query(b, `max_over_time(sum(container_memory_working_set_bytes{namespace="openshift-monitoring"})[1m:15s]) / 2^20`)
	require.Len(b, used, 1)
	addon, err := strconv.ParseFloat(fmt.Sprint(used[0].Value[1]), 64)
	require.NoError(b, err)

	// No scheduler of that name exists, so the pods stay objects.
	var pods strings.Builder
	for n := range 1000 {
		fmt.Fprintf(&pods, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod-%d"}, "spec": {"schedulerName": "none", "containers": [{"name": "a", "image": "a"}]}}`, n)
	}
	d.KubectlIn(pods.String(), "create", "--validate=false", "-f", "-").OK(b)
	harness.Eventually(b, func(t *assert.CollectT) { assert.Contains(t, s.get(t, "workloads"), "1000 failing") })
	loads := map[string][]time.Duration{}
	for b.Loop() {
		for name, path := range map[string]string{
			"overview": "", "nodes": "nodes", "workloads": "workloads", "namespace": "workloads/default", "pod": "workloads/default/pod-0", "metrics": "metrics",
		} {
			began := time.Now()
			s.get(b, path)
			loads[name] = append(loads[name], time.Since(began))
			// As long as an open page waits, so that the console's own work meanwhile counts.
			time.Sleep(2 * time.Second)
		}
	}
	for name, took := range loads {
		slices.Sort(took)
		b.ReportMetric(float64(took[len(took)/2].Milliseconds()), name+"-ms")
		b.ReportMetric(float64(took[len(took)-1].Milliseconds()), name+"-slowest-ms")
	}
	b.ReportMetric(harness.PeakMiB(b, s.process), "console-MiB")
	b.ReportMetric(addon, "add-on-MiB")
}
