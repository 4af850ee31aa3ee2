package rollout

import (
	"context"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/install/internal/live"
)

const probeEvery = 200 * time.Millisecond

// Downtime adds up how long the API was away during a command's rollouts.
type Downtime struct {
	measured bool
	away     time.Duration
}

// measure sends the API requests, by the way that the user's take, until stop is called.
func (d *Downtime) measure(ctx context.Context, cluster *live.Cluster) (stop func()) {
	d.measured = true
	done := make(chan struct{})
	var probing sync.WaitGroup
	probing.Go(func() {
		for ended := false; !ended && ctx.Err() == nil; {
			start := time.Now()
			answered := cluster.Answers(ctx)
			select {
			case <-done:
				ended = true
			case <-time.After(probeEvery):
			}
			if !answered && ctx.Err() == nil {
				d.away += time.Since(start)
			}
		}
	})
	return func() {
		close(done)
		probing.Wait()
	}
}

// Log says what was measured since its last call, if anything was.
func (d *Downtime) Log(log logrus.FieldLogger) {
	switch {
	case !d.measured:
	case d.away == 0:
		log.Info("The API answered every request during the change")
	default:
		log.Infof("The API was away for %s during the change", max(d.away.Round(100*time.Millisecond), 100*time.Millisecond))
	}
	*d = Downtime{}
}
