package balancer

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/probe"
)

// cutAfter is how long a backend may fail its checks before its connections are closed, if another is healthy.
// It outlasts an etcd election. A client would wait minutes on a connection to a dead machine.
var cutAfter = 5 * time.Second

// shortestPause is the least time between two checks of a backend.
const shortestPause = 100 * time.Millisecond

// target is a backend with its state.
type target struct {
	Backend
	remove  context.CancelFunc
	wake    chan struct{}
	healthy atomic.Bool
	// slow is set while a backend that was healthy does not answer in time. It may only be overloaded.
	slow atomic.Bool
	// connections ends when the connections that were made so far must be closed.
	connections atomic.Pointer[context.Context]
}

func (b *Balancer) start(ctx context.Context, backend Backend) *target {
	ctx, remove := context.WithCancel(ctx)
	t := &target{Backend: backend, remove: remove, wake: make(chan struct{}, 1)}
	t.healthy.Store(b.Interval == 0)
	go b.monitor(ctx, t, t.newConnections(ctx))
	return t
}

func (t *target) newConnections(ctx context.Context) (cut context.CancelFunc) {
	ctx, cut = context.WithCancel(ctx)
	t.connections.Store(&ctx)
	return cut
}

func (t *target) checkSoon() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// monitor checks a backend until it is removed. One failed check stops new connections.
func (b *Balancer) monitor(ctx context.Context, t *target, cut context.CancelFunc) {
	log := b.Log.WithField("port", b.Port)
	if b.Interval == 0 && !t.wait(ctx, nil) {
		return
	}
	var up, cutDue bool
	// lastGood is when the backend last passed a check, or was seen to be stopping.
	for lastGood, downSince := time.Now(), time.Now(); ; {
		began := time.Now()
		err := b.Check(ctx, t.Host)
		t.healthy.Store(err == nil)
		t.slow.Store(cutDue && errors.Is(err, context.DeadlineExceeded))
		// With nowhere else to go, clients that connect again and checks in a row only add to a backend's load.
		alone := !slices.ContainsFunc(b.current(), func(other *target) bool { return other != t && !other.LastResort && other.healthy.Load() })
		switch {
		case ctx.Err() != nil:
			return
		case err == nil && !up:
			log.Infof("%s is up", t.Name)
		case err != nil && up:
			log.Infof("%s is down: %v", t.Name, err)
			downSince = time.Now()
		}
		up, cutDue = err == nil, cutDue || err == nil
		if up || stopping(err) {
			lastGood = time.Now()
		} else if cutDue && !alone && time.Since(lastGood) > b.Interval+cutAfter {
			log.Infof("Closing the connections to %s", t.Name)
			cut()
			cut, cutDue = t.newConnections(ctx), false
		}

		var next <-chan time.Time
		switch {
		case up && b.Interval > 0:
			next = time.After(b.Interval)
		case !up && t.Host == Loopback:
			next = time.After(shortestPause)
		case !up:
			next = time.After(min(loop.Pause(downSince), time.Second))
		}
		pause := shortestPause
		if alone {
			pause = max(pause, time.Since(began))
		}
		if !loop.Sleep(ctx, pause) || !t.wait(ctx, next) {
			return
		}
	}
}

// wait reports whether it is time for a check, and not the end.
func (t *target) wait(ctx context.Context, next <-chan time.Time) bool {
	select {
	case <-ctx.Done():
	case <-t.wake:
	case <-next:
	}
	return ctx.Err() == nil
}

// stopping reports whether a check failed on a machine that is alive, and whose server finishes its requests and closes its connections itself.
func stopping(err error) bool {
	return errors.Is(err, probe.ErrShuttingDown) || errors.Is(err, syscall.ECONNREFUSED)
}

// Accepts is the check of a port whose protocol is not known.
func Accepts(port uint16) Check {
	return func(ctx context.Context, host string) error {
		conn, err := (&net.Dialer{Timeout: probe.Timeout}).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
