package gateway

import (
	"net"
	"net/netip"
	"testing"

	"github.com/miekg/dns"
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
