package gateway

import (
	"net/netip"
	"strings"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/installer/installer/pkg/api"
)

// resolver answers for the cluster's domain and forwards the rest.
type resolver struct {
	zone     string
	gateway  netip.Addr
	records  atomic.Pointer[map[string]netip.Addr]
	upstream []netip.AddrPort
	// resolvConf names more upstream servers, which listen on port.
	resolvConf string
	port       uint16
	// known has the addresses of names that no upstream server may know.
	known map[string][]netip.Addr
}

func newResolver(config api.GatewayConfig) *resolver {
	r := &resolver{zone: dns.Fqdn(config.Domain), gateway: config.Address, resolvConf: config.ResolvConf, port: 53, known: map[string][]netip.Addr{}}
	for _, host := range config.KnownHosts {
		r.known[dns.CanonicalName(host.Name)] = host.Addresses
	}
	for _, address := range config.Resolvers {
		r.upstream = append(r.upstream, netip.AddrPortFrom(address, r.port))
	}
	r.set(config.Machines)
	return r
}

// set gives each machine a record. The API's names come first, then the first machine of a name.
func (r *resolver) set(machines []api.GatewayMachine) {
	records := map[string]netip.Addr{"api." + r.zone: r.gateway, "api-int." + r.zone: r.gateway}
	for _, m := range machines {
		if name := m.Name + "." + r.zone; !records[name].IsValid() {
			records[name] = m.Address
		}
	}
	r.records.Store(&records)
}

// ServeDNS gets only queries with one question: the server refuses the others.
func (r *resolver) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	if dns.IsSubDomain(r.zone, query.Question[0].Name) {
		_ = w.WriteMsg(r.answer(query))
	} else {
		_ = w.WriteMsg(r.forward(query, w.LocalAddr().Network()))
	}
}

func (r *resolver) answer(query *dns.Msg) *dns.Msg {
	name := strings.ToLower(query.Question[0].Name)
	address, known := (*r.records.Load())[name]
	if strings.HasSuffix(name, ".apps."+r.zone) {
		address, known = r.gateway, true
	}
	if known {
		return replyWith(query, address)
	}
	reply := replyWith(query)
	reply.Rcode = dns.RcodeNameError
	return reply
}

func replyWith(query *dns.Msg, addresses ...netip.Addr) *dns.Msg {
	question, reply := query.Question[0], new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	for _, address := range addresses {
		if question.Qtype == dns.TypeA {
			header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 30}
			reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: address.AsSlice()})
		}
	}
	return reply
}
