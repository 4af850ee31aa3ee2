package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func serveDNS(t *testing.T, r *resolver) netip.AddrPort {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	go func() { _ = dns.ActivateAndServe(nil, conn, r) }()
	return netip.MustParseAddrPort(conn.LocalAddr().String())
}

func TestResolver(t *testing.T) {
	r := newResolver(api.GatewayConfig{
		Domain: "demo.test", Address: netip.MustParseAddr("10.0.0.2"),
		Machines: []api.GatewayMachine{
			{Machine: api.Machine{Name: "worker-0"}, Address: netip.MustParseAddr("10.0.0.10")},
			{Machine: api.Machine{Name: "worker-0"}, Address: netip.MustParseAddr("10.0.0.11")},
			{Machine: api.Machine{Name: "api-int"}, Address: netip.MustParseAddr("10.0.0.12")},
		},
	})
	r.upstream = []netip.AddrPort{serveDNS(t, newResolver(api.GatewayConfig{Domain: "other.test", Address: netip.MustParseAddr("10.1.0.2")}))}
	server := serveDNS(t, r)

	for _, c := range []struct {
		name   string
		qtype  uint16
		answer string
	}{
		{"API.demo.test.", dns.TypeA, "NOERROR 10.0.0.2"},
		{"api-int.demo.test.", dns.TypeA, "NOERROR 10.0.0.2"},
		{"api-int.demo.test.", dns.TypeAAAA, "NOERROR"},
		{"a.b.apps.demo.test.", dns.TypeA, "NOERROR 10.0.0.2"},
		{"worker-0.demo.test.", dns.TypeA, "NOERROR 10.0.0.10"},
		{"worker-1.demo.test.", dns.TypeA, "NXDOMAIN"},
		{"api.other.test.", dns.TypeA, "NOERROR 10.1.0.2"},
		{"api.notdemo.test.", dns.TypeA, "SERVFAIL"},
	} {
		reply, err := dns.Exchange(new(dns.Msg).SetQuestion(c.name, c.qtype), server.String())
		require.NoError(t, err)
		got := dns.RcodeToString[reply.Rcode]
		for _, record := range reply.Answer {
			got += " " + record.(*dns.A).A.String()
		}
		assert.Equal(t, c.answer, got, c.name)
	}
}

func TestBalancer(t *testing.T) {
	// One listener stands for two backends: it tells each client the loopback address that it came in on.
	backends, err := net.Listen("tcp4", ":0")
	require.NoError(t, err)
	defer backends.Close()
	go func() {
		for {
			conn, err := backends.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				fmt.Fprintln(conn, conn.LocalAddr().(*net.TCPAddr).IP)
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	first, second := netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("127.0.0.2")
	var healthy atomic.Pointer[netip.Addr]
	healthy.Store(&netip.Addr{})
	log, _ := test.NewNullLogger()
	b := newBalancer(log, uint16(backends.Addr().(*net.TCPAddr).Port),
		func(_ context.Context, address netip.Addr) error {
			if address != *healthy.Load() {
				return errors.New("unhealthy")
			}
			return nil
		})
	b.set(t.Context(), []api.GatewayMachine{{Address: first}, {Address: second}})
	front, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer front.Close()
	go func() { _ = b.serve(t.Context(), front) }()

	dial := func() net.Conn {
		conn, err := net.Dial("tcp", front.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		return conn
	}
	backendOf := func(conn net.Conn) (address string) {
		_, err := fmt.Fscanln(conn, &address)
		require.NoError(t, err)
		return address
	}

	early := dial()
	healthy.Store(&first)
	assert.Equal(t, first.String(), backendOf(early), "a client waits for the first healthy backend")

	healthy.Store(&second)
	_, err = early.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF, "an unhealthy backend loses its clients")
	assert.Equal(t, second.String(), backendOf(dial()))

	staying := dial()
	assert.Equal(t, second.String(), backendOf(staying))
	before := slices.Clone(*b.backends.Load())
	b.set(t.Context(), []api.GatewayMachine{{Address: second}, {Address: second}})
	require.Len(t, *b.backends.Load(), 1)
	assert.True(t, slices.Contains(before, (*b.backends.Load())[0]), "a backend that stays is not started again")

	b.set(t.Context(), nil)
	_, err = staying.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF, "a backend that leaves loses its clients")
}
