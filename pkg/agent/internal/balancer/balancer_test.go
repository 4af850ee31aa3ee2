package balancer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/agent/internal/probe"
)

const first, second = "127.0.0.1", "127.0.0.2"

var errDead = errors.New("no route to host")

func init() { cutAfter = 0 }

// rig has a server on each of the two addresses, which answers every line with its own address.
type rig struct {
	*Balancer
	t       *testing.T
	front   string
	servers map[string]net.Listener
	faults  sync.Map
	checks  atomic.Int64
}

func newRig(t *testing.T, interval time.Duration) *rig {
	log, _ := test.NewNullLogger()
	r := &rig{Balancer: &Balancer{Log: log, Interval: interval}, t: t, servers: map[string]net.Listener{}}
	r.Check = func(_ context.Context, host string) error {
		defer r.checks.Add(1)
		fault, _ := r.faults.Load(host)
		err, _ := fault.(error)
		return err
	}
	for _, host := range []string{first, second} {
		r.servers[host] = r.listen(host, r.Port)
		r.Port = uint16(r.servers[host].Addr().(*net.TCPAddr).Port)
		go answer(r.servers[host], host)
	}
	front := r.listen(first, 0)
	r.front = front.Addr().String()
	go func() { _ = r.Serve(t.Context(), front) }()
	return r
}

func (r *rig) listen(host string, port uint16) net.Listener {
	listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", host, port))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { listener.Close() })
	return listener
}

func answer(listener net.Listener, host string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			for _, err := fmt.Fscanln(conn); err == nil; _, err = fmt.Fscanln(conn) {
				fmt.Fprintln(conn, host)
			}
		}()
	}
}

func (r *rig) dial() net.Conn {
	conn, err := net.Dial("tcp", r.front)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	require.NoError(r.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

func (r *rig) backendOf(conn net.Conn) (host string) {
	fmt.Fprintln(conn)
	_, err := fmt.Fscanln(conn, &host)
	require.NoError(r.t, err)
	return host
}

func (r *rig) awaitChecks() {
	until := r.checks.Load() + 8
	require.Eventually(r.t, func() bool { return r.checks.Load() > until }, time.Minute, 10*time.Millisecond)
}

func (r *rig) assertCut(conn net.Conn, why string) {
	_, err := conn.Read(make([]byte, 1))
	assert.ErrorIs(r.t, err, io.EOF, why)
}

var ranked = []Backend{{Host: first}, {Host: second, Rank: 1}}

func TestAClientWaitsForAHealthyBackend(t *testing.T) {
	r := newRig(t, time.Millisecond)
	r.faults.Store(first, errDead)
	r.faults.Store(second, errDead)
	r.Set(t.Context(), ranked)
	early := r.dial()
	r.faults.Delete(second)
	assert.Equal(t, second, r.backendOf(early))

	r.faults.Delete(first)
	r.awaitChecks()
	assert.Equal(t, first, r.backendOf(r.dial()), "the lowest rank wins")

	r.Set(t.Context(), []Backend{ranked[1], ranked[1]})
	assert.Equal(t, second, r.backendOf(early), "a backend that stays keeps its clients")
	r.Set(t.Context(), nil)
	r.assertCut(early, "a backend that is removed loses its clients")
}

func TestOnlyADeadBackendLosesItsClients(t *testing.T) {
	r := newRig(t, time.Millisecond)
	r.Set(t.Context(), ranked)
	r.awaitChecks()
	conn := r.dial()
	require.Equal(t, first, r.backendOf(conn))

	r.faults.Store(first, probe.ErrShuttingDown)
	r.awaitChecks()
	assert.Equal(t, first, r.backendOf(conn))
	assert.Equal(t, second, r.backendOf(r.dial()))

	r.faults.Store(first, errDead)
	r.assertCut(conn, "a dead backend loses its clients")
}

func TestAnOverloadedBackendKeepsItsClientsWhileThereIsNoOther(t *testing.T) {
	r := newRig(t, time.Millisecond)
	r.faults.Store(second, errDead)
	r.Set(t.Context(), ranked)
	conn := r.dial()
	require.Equal(t, first, r.backendOf(conn))

	r.faults.Store(first, context.DeadlineExceeded)
	r.awaitChecks()
	assert.Equal(t, first, r.backendOf(conn))
	assert.Equal(t, first, r.backendOf(r.dial()))

	r.faults.Delete(second)
	r.assertCut(conn, "now its clients have somewhere to go")
}

func TestTheLastResortNeedsNoHealth(t *testing.T) {
	r := newRig(t, time.Millisecond)
	r.faults.Store(first, errDead)
	r.faults.Store(second, errDead)
	r.Set(t.Context(), []Backend{{Host: first}, {Host: second, Rank: 1, LastResort: true}})
	assert.Equal(t, second, r.backendOf(r.dial()))
}

func TestWithoutChecksAFailedConnectionGoesOn(t *testing.T) {
	r := newRig(t, 0)
	r.Set(t.Context(), ranked)
	assert.Equal(t, first, r.backendOf(r.dial()))
	assert.Zero(t, r.checks.Load())
	require.NoError(t, r.servers[first].Close())
	assert.Equal(t, second, r.backendOf(r.dial()))
}
