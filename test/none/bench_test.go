//go:build e2e

package none

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// BenchmarkServe has 50 clients at once make every request of an install. One is the bootstrap machine, with the release inline.
func BenchmarkServe(b *testing.B) {
	const machines = 50
	config := "apiVersion: v1\nbaseDomain: cluster.test\nmetadata: {name: bench}\nplatform:\n  none:\n    hosts:\n"
	mac := func(n int) string { return fmt.Sprintf("52-54-00-00-00-%02x", n) }
	for n := range machines {
		role := "worker"
		if n == 0 {
			role = "bootstrap"
		}
		config += fmt.Sprintf("    - {name: host-%d, role: %s, macAddress: %s, installDisk: /dev/sda}\n", n, role, mac(n))
	}
	s := newSite(b, config)
	server := s.serve()

	var received atomic.Int64
	for b.Loop() {
		var installs errgroup.Group
		for n := range machines {
			installs.Go(func() error { return install(serveURL+"/hosts/"+mac(n)+"/", &received) })
		}
		require.NoError(b, installs.Wait())
		for n := range machines {
			require.NoError(b, os.Remove(s.Join("hosts/"+mac(n)+".json")))
		}
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	require.NoError(b, err)
	peakKiB, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/50-machines")
	b.ReportMetric(float64(received.Load())/float64(b.N)/(1<<30), "GiB/50-machines")
	b.ReportMetric(peakKiB/1024, "peak-MiB")
}

func install(host string, received *atomic.Int64) error {
	for _, step := range []string{
		"GET boot.ipxe", "GET files/kernel", "GET files/initramfs", "GET installer", "POST installing", "GET files/image", "POST written",
		"GET boot.ipxe", "GET config.ign", "POST installed",
	} {
		method, path, _ := strings.Cut(step, " ")
		request, err := http.NewRequest(method, host+path, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		size, err := io.Copy(io.Discard, response.Body)
		if response.Body.Close(); err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", step, response.Status)
		}
		received.Add(size)
	}
	return nil
}
