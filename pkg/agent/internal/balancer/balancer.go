// Package balancer passes the TCP connections of one port to healthy backends.
package balancer

import (
	"cmp"
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/agent/internal/loop"
)

// queueTime is how long a client waits for a healthy backend. A booting
// machine that waits here needs no back-off; Ignition allows 10 seconds.
const queueTime = 8 * time.Second

// Backend is a server behind a balancer.
type Backend struct {
	// Name is for the log.
	Name string
	// Host is an address or a DNS name.
	Host string
	// Rank orders the backends: a client gets one of the lowest rank that is healthy.
	Rank int
	// LastResort backends are tried when no backend is healthy, whatever their own health.
	LastResort bool
}

// Check succeeds if the backend at host can take new clients.
type Check func(ctx context.Context, host string) error

// Balancer serves one port.
type Balancer struct {
	Log logrus.FieldLogger
	// Port is that of the backends.
	Port  uint16
	Check Check
	// Interval is the time between the checks of a healthy backend.
	// If it is zero, a backend counts as healthy until a connection to it fails.
	Interval time.Duration

	targets atomic.Pointer[[]*target]
}

// Set replaces the backends. Those that stay keep their health and their clients.
// It has one caller at a time.
func (b *Balancer) Set(ctx context.Context, backends []Backend) {
	leaving := map[string]*target{}
	for _, t := range b.current() {
		leaving[t.Host] = t
	}
	wanted := map[string]*target{}
	for _, backend := range backends {
		t := cmp.Or(wanted[backend.Host], leaving[backend.Host])
		if t == nil {
			t = b.start(ctx, backend)
		}
		wanted[backend.Host] = t
		delete(leaving, backend.Host)
	}
	b.targets.Store(new(slices.Collect(maps.Values(wanted))))
	for _, t := range leaving {
		t.remove()
	}
}

func (b *Balancer) current() []*target {
	if targets := b.targets.Load(); targets != nil {
		return slices.Clone(*targets)
	}
	return nil
}

// Serve forwards the listener's connections until it is closed.
func (b *Balancer) Serve(ctx context.Context, listener net.Listener) error {
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		go b.forward(ctx, client)
	}
}

func (b *Balancer) forward(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, t := b.dial(ctx)
	if server == nil {
		return
	}
	defer server.Close()
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(*t.connections.Load(), hangUp)()

	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil {
			hangUp()
		}
		_ = to.(*net.TCPConn).CloseWrite()
	}
	var replies sync.WaitGroup
	replies.Go(func() { pass(client, server) })
	pass(server, client)
	replies.Wait()
}

// dial connects to the best backend that answers.
func (b *Balancer) dial(ctx context.Context) (net.Conn, *target) {
	ctx, cancel := context.WithTimeout(ctx, queueTime)
	defer cancel()
	dialer := net.Dialer{Timeout: time.Second}
	for {
		for _, t := range b.candidates() {
			if t.LastResort {
				dialer.Timeout = queueTime / 2 // it may have a name to look up
			}
			conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(t.Host, strconv.Itoa(int(b.Port))))
			if err == nil {
				return conn, t
			}
			// A server that restarts opens its port before it is ready, so it must pass a check first.
			t.healthy.Store(false)
			t.checkSoon()
		}
		for _, t := range b.current() {
			t.checkSoon()
		}
		if !loop.Sleep(ctx, 20*time.Millisecond) {
			return nil, nil
		}
	}
}

// candidates are the backends to try, best first, and at random within a rank.
func (b *Balancer) candidates() []*target {
	var healthy, lastResorts []*target
	for _, t := range b.current() {
		if t.healthy.Load() {
			healthy = append(healthy, t)
		} else if t.LastResort || t.slow.Load() {
			lastResorts = append(lastResorts, t)
		}
	}
	if healthy == nil {
		return lastResorts
	}
	rand.Shuffle(len(healthy), func(i, j int) { healthy[i], healthy[j] = healthy[j], healthy[i] })
	slices.SortStableFunc(healthy, func(a, b *target) int { return a.Rank - b.Rank })
	return healthy
}
