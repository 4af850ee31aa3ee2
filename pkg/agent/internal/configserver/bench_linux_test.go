package configserver

import (
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// BenchmarkFiveHundredWorkers has them all fetch their config and a worker's share of the release at once.
// The memory is that of the server and the workers together, so the server's is less.
func BenchmarkFiveHundredWorkers(b *testing.B) {
	address, trust := serve(b, 92<<20)
	for b.Loop() {
		var workers errgroup.Group
		for range 500 {
			workers.Go(func() error {
				client := NewClient("https://"+address, "w", trust)
				for _, path := range []string{"config/worker", "release/big"} {
					body, err := client.Get(b.Context(), path)
					if err != nil {
						return err
					}
					defer body.Close()
					if _, err := io.Copy(io.Discard, body); err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(b, workers.Wait())
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MiB")
}
