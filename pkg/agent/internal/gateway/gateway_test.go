package gateway

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func serveDNS(t *testing.T, r dns.Handler) netip.AddrPort {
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

func TestForwardingFailsOver(t *testing.T) {
	lookUp := func(server netip.AddrPort, name string) string {
		reply, err := dns.Exchange(new(dns.Msg).SetQuestion(name, dns.TypeA), server.String())
		require.NoError(t, err)
		if len(reply.Answer) == 0 {
			return dns.RcodeToString[reply.Rcode]
		}
		return reply.Answer[0].(*dns.A).A.String()
	}
	failing := func(code int) netip.AddrPort {
		return serveDNS(t, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) { _ = w.WriteMsg(new(dns.Msg).SetRcode(query, code)) }))
	}
	file := filepath.Join(t.TempDir(), "resolv.conf")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	r := newResolver(api.GatewayConfig{
		Domain: "demo.test", ResolvConf: file,
		KnownHosts: []api.KnownHost{{Name: "API.other.test", Addresses: []netip.Addr{netip.MustParseAddr("10.9.0.9")}}},
	})
	r.upstream = []netip.AddrPort{failing(dns.RcodeRefused), failing(dns.RcodeServerFailure)}
	r.port = serveDNS(t, newResolver(api.GatewayConfig{Domain: "other.test", Address: netip.MustParseAddr("10.1.0.2")})).Port()
	server := serveDNS(t, r)

	assert.Equal(t, "SERVFAIL", lookUp(server, "api-int.other.test."))
	assert.Equal(t, "10.9.0.9", lookUp(server, "api.other.test."))
	require.NoError(t, os.WriteFile(file, []byte("nameserver 127.0.0.1\n"), 0o600))
	assert.Equal(t, "10.1.0.2", lookUp(server, "api-int.other.test."))
	assert.Equal(t, "10.1.0.2", lookUp(server, "api.other.test."), "an answer wins over what is known")
	assert.Equal(t, "NXDOMAIN", lookUp(server, "none.other.test."))
}
