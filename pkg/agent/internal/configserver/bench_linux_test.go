package configserver

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/pkg/agent/internal/loop"
)

// A worker's share of the release comes in four downloads at once.
const downloads, downloadSize = 4, 23 << 20

// BenchmarkFiveHundredWorkers has them all fetch their config and the release at once.
// They are in a second process, so that the memory is the server's alone.
func BenchmarkFiveHundredWorkers(b *testing.B) {
	if address := os.Getenv("CONFIG_SERVER"); address != "" {
		var workers errgroup.Group
		for range 500 {
			client := NewClient("https://"+address, "w", trusting([]byte(os.Getenv("CONFIG_SERVER_CA"))))
			workers.Go(func() error { return bootWorker(b.Context(), client) })
		}
		require.NoError(b, workers.Wait())
		return
	}
	address, ca := serve(b, downloadSize)
	for b.Loop() {
		workers := exec.Command(os.Args[0], "-test.run=^$", "-test.bench="+b.Name(), "-test.benchtime=1x")
		workers.Env = append(os.Environ(), "CONFIG_SERVER="+address, "CONFIG_SERVER_CA="+string(ca))
		output, err := workers.CombinedOutput()
		require.NoError(b, err, string(output))
	}
	var usage unix.Rusage
	require.NoError(b, unix.Getrusage(unix.RUSAGE_SELF, &usage))
	b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
}

// bootWorker retries as the agent does.
func bootWorker(ctx context.Context, client Client) error {
	ctx, stop := context.WithTimeout(ctx, 10*time.Minute)
	defer stop()
	log, _ := test.NewNullLogger()
	fetch := func(path string) error {
		return loop.Until(ctx, log, path, func(ctx context.Context) error {
			body, err := client.Get(ctx, path)
			if err != nil {
				return err
			}
			defer body.Close()
			_, err = io.Copy(io.Discard, body)
			return err
		})
	}
	if err := fetch("config/worker"); err != nil {
		return err
	}
	var release errgroup.Group
	for range downloads {
		release.Go(func() error { return fetch("release/big") })
	}
	return release.Wait()
}
