package gateway

import (
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"
)

// servers reads resolv.conf for each query, since DHCP may fill or change it at any time.
func (r *resolver) servers() []netip.AddrPort {
	servers := slices.Clone(r.upstream)
	if file, err := dns.ClientConfigFromFile(r.resolvConf); err == nil {
		for _, server := range file.Servers {
			if address, err := netip.ParseAddr(server); err == nil && address != r.gateway {
				servers = append(servers, netip.AddrPortFrom(address, r.port))
			}
		}
	}
	return servers
}

// forward asks each server in turn, until one gives an answer or says that the name does not exist.
func (r *resolver) forward(query *dns.Msg, network string) *dns.Msg {
	client := dns.Client{Net: network, Timeout: 2 * time.Second}
	known := r.known[dns.CanonicalName(query.Question[0].Name)]
	for _, server := range r.servers() {
		reply, _, err := client.Exchange(query, server.String())
		if err == nil && (reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError && known == nil) {
			reply.Compress = true // as it came, or it may outgrow the client's buffer
			return reply
		}
	}
	if known != nil {
		return replyWith(query, known...)
	}
	return new(dns.Msg).SetRcode(query, dns.RcodeServerFailure)
}
