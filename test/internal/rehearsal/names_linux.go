package rehearsal

import (
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/require"
)

// names serves the zones to machines and to the test's host, whose empty resolv.conf means localhost.
type names struct{ cloud atomic.Pointer[Cloud] }

func serveNames(t testing.TB) *names {
	n := new(names)
	n.cloud.Store(&Cloud{})
	for address, inside := range map[string]bool{Resolver.String(): true, "127.0.0.1": false} {
		handler := dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) { _ = w.WriteMsg(n.answer(query, inside)) })
		udp, err := net.ListenPacket("udp", net.JoinHostPort(address, "53"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = udp.Close() })
		tcp, err := net.Listen("tcp", net.JoinHostPort(address, "53"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = tcp.Close() })
		go func() { _ = dns.ActivateAndServe(nil, udp, handler) }()
		go func() { _ = dns.ActivateAndServe(tcp, nil, handler) }()
	}
	return n
}

func (n *names) answer(query *dns.Msg, inside bool) *dns.Msg {
	cloud, question := n.cloud.Load(), query.Question[0]
	addresses := lookUp(cloud.Zones, dns.CanonicalName(question.Name), inside || cloud.VPN.IsValid())

	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	switch {
	case len(cloud.Zones) == 0: // as Neutron's dnsmasq, which forwards nothing
		reply.Rcode = dns.RcodeRefused
	case len(addresses) == 0:
		reply.Rcode = dns.RcodeNameError
	}
	if question.Qtype == dns.TypeA {
		for _, address := range addresses {
			header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 5}
			reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: address.AsSlice()})
		}
	}
	return reply
}

// lookUp asks only the closest private zone or, if none encloses the name, the closest public one.
func lookUp(zones []Zone, name string, seesPrivate bool) []netip.Addr {
	zone, found := closest(zones, name, true)
	if !found || !seesPrivate {
		zone, _ = closest(zones, name, false)
	}
	candidates := []string{name}
	for _, parent, more := strings.Cut(name, "."); more && parent != ""; _, parent, more = strings.Cut(parent, ".") {
		candidates = append(candidates, "*."+parent)
	}
	for _, candidate := range candidates {
		for _, record := range zone.Records {
			if dns.CanonicalName(record.Name) == candidate {
				return record.Addresses
			}
		}
	}
	return nil
}

func closest(zones []Zone, name string, private bool) (best Zone, found bool) {
	for _, zone := range zones {
		if zone.Private == private && dns.IsSubDomain(dns.Fqdn(zone.Name), name) && (!found || len(zone.Name) > len(best.Name)) {
			best, found = zone, true
		}
	}
	return best, found
}
