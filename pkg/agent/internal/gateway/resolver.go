package gateway

import (
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"

	"github.com/installer/installer/pkg/api"
)

// resolver answers for the cluster's domain and forwards the rest.
type resolver struct {
	zone     string
	gateway  netip.Addr
	records  atomic.Pointer[map[string]netip.Addr]
	upstream []netip.AddrPort
}

func newResolver(config api.GatewayConfig) *resolver {
	r := &resolver{zone: dns.Fqdn(config.Domain), gateway: config.Address}
	for _, address := range config.Resolvers {
		r.upstream = append(r.upstream, netip.AddrPortFrom(address, 53))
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
	question := query.Question[0]
	name := strings.ToLower(question.Name)
	address, known := (*r.records.Load())[name]
	if strings.HasSuffix(name, ".apps."+r.zone) {
		address, known = r.gateway, true
	}

	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	switch {
	case !known:
		reply.Rcode = dns.RcodeNameError
	case question.Qtype == dns.TypeA:
		header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 30}
		reply.Answer = []dns.RR{&dns.A{Hdr: header, A: address.AsSlice()}}
	}
	return reply
}

func (r *resolver) forward(query *dns.Msg, network string) *dns.Msg {
	client := dns.Client{Net: network, Timeout: 2 * time.Second}
	for _, server := range r.upstream {
		if reply, _, err := client.Exchange(query, server.String()); err == nil {
			reply.Compress = true // as it came, or it may outgrow the client's buffer
			return reply
		}
	}
	return new(dns.Msg).SetRcode(query, dns.RcodeServerFailure)
}
