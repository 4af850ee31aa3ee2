package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

const (
	// queueTime is how long a client waits for a healthy backend. A booting
	// machine that waits here needs no back-off; Ignition allows 10 seconds.
	queueTime = 8 * time.Second
	// tolerated is the number of failed checks in a row that a backend survives.
	tolerated = 1
)

type healthCheck func(ctx context.Context, address netip.Addr) error

// balancer spreads the TCP connections of one port over healthy backends.
type balancer struct {
	log      logrus.FieldLogger
	port     uint16
	check    healthCheck
	backends atomic.Pointer[[]*backend]
	turn     atomic.Uint64
}

type backend struct {
	api.GatewayMachine
	retire context.CancelFunc
	// health is nil while the backend is down, and ends when it goes down.
	health atomic.Pointer[context.Context]
}

func newBalancer(log logrus.FieldLogger, port uint16, check healthCheck) *balancer {
	b := &balancer{log: log.WithField("port", port), port: port, check: check}
	b.backends.Store(&[]*backend{})
	return b
}

// set makes machines the backends. Those that stay keep their health and their clients.
// It has one caller at a time.
func (b *balancer) set(ctx context.Context, machines []api.GatewayMachine) {
	leaving := map[netip.Addr]*backend{}
	for _, target := range *b.backends.Load() {
		leaving[target.Address] = target
	}
	wanted := map[netip.Addr]*backend{}
	for _, m := range machines {
		target := cmp.Or(wanted[m.Address], leaving[m.Address])
		if target == nil {
			target = b.start(ctx, m)
		}
		wanted[m.Address] = target
		delete(leaving, m.Address)
	}
	b.backends.Store(new(slices.Collect(maps.Values(wanted))))
	for _, target := range leaving {
		target.retire()
	}
}

func (b *balancer) start(ctx context.Context, m api.GatewayMachine) *backend {
	ctx, retire := context.WithCancel(ctx)
	target := &backend{GatewayMachine: m, retire: retire}
	go func() {
		for ctx.Err() == nil {
			b.monitor(ctx, target)
		}
	}()
	return target
}

func (b *balancer) serve(ctx context.Context, listener net.Listener) error {
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		go b.forward(ctx, client)
	}
}

// monitor follows a backend through one spell of health.
func (b *balancer) monitor(ctx context.Context, target *backend) {
	for start := time.Now(); b.check(ctx, target.Address) != nil; {
		if !loop.Sleep(ctx, min(loop.Pause(start), time.Second)) {
			return
		}
	}
	health, end := context.WithCancel(ctx)
	defer end()
	target.health.Store(&health)
	defer target.health.Store(nil)
	b.log.Infof("%s is up", target.Name)

	var err error
	for failures := 0; failures <= tolerated && loop.Sleep(ctx, 500*time.Millisecond); {
		if err = b.check(ctx, target.Address); err != nil {
			failures++
		} else {
			failures = 0
		}
	}
	b.log.Infof("%s is down: %v", target.Name, cmp.Or(err, errors.New("it has left")))
}

func (b *balancer) forward(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, health := b.dial(ctx)
	if server == nil {
		return
	}
	defer server.Close()
	hangUp := func() { _, _ = client.Close(), server.Close() }
	// A client would wait minutes on a connection to a dead machine.
	defer context.AfterFunc(health, hangUp)()

	var both sync.WaitGroup
	for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
		both.Go(func() {
			if _, err := io.Copy(ends[0], ends[1]); err != nil {
				hangUp()
			}
			_ = ends[0].(*net.TCPConn).CloseWrite()
		})
	}
	both.Wait()
}

// dial connects to the next backend that is healthy and answers.
func (b *balancer) dial(ctx context.Context) (net.Conn, context.Context) {
	ctx, cancel := context.WithTimeout(ctx, queueTime)
	defer cancel()
	dialer := net.Dialer{Timeout: time.Second}
	for {
		first, backends := b.turn.Add(1), *b.backends.Load()
		for i := range uint64(len(backends)) {
			target := backends[(first+i)%uint64(len(backends))]
			if health := target.health.Load(); health != nil {
				if conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(target.Address, b.port).String()); err == nil {
					return conn, *health
				}
			}
		}
		if !loop.Sleep(ctx, 20*time.Millisecond) {
			return nil, nil
		}
	}
}
