package rollout

import (
	"context"
	"sync"
	"time"
)

const probeEvery = 200 * time.Millisecond

// measureDowntime sends the API requests, by the way that the user's take, until report is called.
func (r Rollout) measureDowntime(ctx context.Context) (report func()) {
	var away time.Duration
	done := make(chan struct{})
	var probing sync.WaitGroup
	probing.Go(func() {
		for ended := false; !ended && ctx.Err() == nil; {
			start := time.Now()
			answered := r.Cluster.Answers(ctx)
			select {
			case <-done:
				ended = true
			case <-time.After(probeEvery):
			}
			if !answered && ctx.Err() == nil {
				away += time.Since(start)
			}
		}
	})
	return func() {
		close(done)
		probing.Wait()
		if away == 0 {
			r.Log.Info("The API answered every request during the change")
		} else {
			r.Log.Infof("The API was away for %s during the change", max(away.Round(100*time.Millisecond), 100*time.Millisecond))
		}
	}
}
