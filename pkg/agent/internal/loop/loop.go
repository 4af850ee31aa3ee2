// Package loop has the two ways in which the agent persists: until something works, and for ever.
package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/sirupsen/logrus"
)

const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 5 * time.Second
)

// Pause is how long to wait between tries of something that has been failing since start.
// Doubling would make a boot wait for its back-offs; this adds a fiftieth to any wait.
func Pause(start time.Time) time.Duration {
	return min(max(time.Since(start)/50, shortestPause), longestPause)
}

// Until calls try until it succeeds or ctx ends. It logs each new failure once.
func Until(ctx context.Context, log logrus.FieldLogger, what string, try func(context.Context) error) error {
	var logged string
	for start := time.Now(); ; {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			log.Infof("%s: %s", what, logged)
		}
		if !Sleep(ctx, Pause(start)) {
			return fmt.Errorf("%s: %w (last failure: %w)", what, context.Cause(ctx), err)
		}
	}
}

// Keep makes sync succeed now, after every change and once a period, until ctx ends.
func Keep(ctx context.Context, log logrus.FieldLogger, what string, period time.Duration, changed <-chan struct{}, sync func(context.Context) error) error {
	for {
		if err := Until(ctx, log, what, sync); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(period):
		case <-changed:
			Sleep(ctx, 20*time.Millisecond) // changes come in bursts
		}
	}
}

// Sleep reports whether it slept to the end.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
