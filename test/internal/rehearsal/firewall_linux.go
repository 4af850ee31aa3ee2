package rehearsal

import (
	"cmp"
	"fmt"
	"net/netip"
	"os/exec"
	"slices"
	"strings"
)

func (c Cloud) interfaces() []Interface {
	var all []Interface
	for _, m := range c.Machines {
		all = append(all, m.Interface)
	}
	for _, b := range c.Balancers {
		all = append(all, b.Interface)
	}
	return all
}

// setFirewall replaces the host's tables, each in one step.
func setFirewall(cloud Cloud) error { return restoreTables(filterTable(cloud) + natTable(cloud)) }

func restoreTables(text string) error {
	restore := exec.Command("iptables-restore")
	restore.Stdin = strings.NewReader(text)
	if output, err := restore.CombinedOutput(); err != nil {
		return fmt.Errorf("iptables-restore: %w: %s", err, output)
	}
	return nil
}

type table struct{ chains, rules []string }

func (t *table) addChain(name string) { t.chains = append(t.chains, ":"+name+" - [0:0]\n") }

func (t *table) addf(format string, args ...any) {
	t.rules = append(t.rules, "-A "+fmt.Sprintf(format, args...)+"\n")
}

func (t *table) text(name string) string {
	return "*" + name + "\n" + strings.Join(slices.Concat(t.chains, t.rules), "") + "COMMIT\n"
}

// filterTable drops a new connection unless both its source's egress and its destination's ingress allow it.
func filterTable(cloud Cloud) string {
	var t table
	t.addChain("cloud")
	for _, hook := range []string{"INPUT", "FORWARD", "OUTPUT"} {
		t.addf("%s -j cloud", hook)
	}
	t.addf("cloud -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT")
	t.addf("cloud -d %s -j ACCEPT", Resolver)
	for _, i := range cloud.interfaces() {
		in, out := "to-"+i.Address.String(), "from-"+i.Address.String()
		t.addChain(in)
		t.addChain(out)
		t.addf("cloud -s %s -j %s", i.Address, out)
		t.addf("cloud -d %s -j %s", i.Address, in)
		t.allowOnly(out, "-d", i.Egress)

		// The test's host comes from outside if it dials a public address, and else through the VPN or not at all.
		direct := fmt.Sprintf("%s -s %s -m conntrack ! --ctstate DNAT", in, Outside)
		for _, rule := range i.Ingress {
			if slices.ContainsFunc(rule.Peers, func(p netip.Prefix) bool { return p.Contains(cloud.VPN) }) {
				t.addf("%s%s -j RETURN", direct, rule.match())
			}
		}
		t.addf("%s -j DROP", direct)
		t.addChain("rules-" + i.Address.String())
		t.addf("%s -g rules-%s", in, i.Address)
		t.allowOnly("rules-"+i.Address.String(), "-s", i.Ingress)
	}
	for _, m := range cloud.Machines {
		if m.Outer.IsValid() {
			t.addf("cloud -s %s -j from-%s", m.Outer, m.Address)
			t.addf("cloud -d %s -j rules-%s", m.Outer, m.Address)
		}
	}
	for _, p := range cloud.Passthroughs {
		chain := "to-"
		if p.Public {
			chain = "rules-"
		}
		for _, backend := range p.Backends {
			t.addf("cloud -d %s -m mark --mark %d -j %s%s", p.Address, markOf(backend), chain, backend)
		}
		t.addf("cloud -d %s -m mark --mark 0 -j DROP", p.Address)
	}
	return t.text("filter")
}

func (t *table) allowOnly(chain, peerFlag string, rules []Rule) {
	for _, rule := range rules {
		for _, peer := range rule.Peers {
			if peer.Addr().Is4() {
				t.addf("%s %s %s%s -j RETURN", chain, peerFlag, peer, rule.match())
			}
		}
	}
	t.addf("%s -j DROP", chain)
}

func (r Rule) match() string {
	if r.Protocol == "" {
		return ""
	}
	if !slices.Contains([]string{"tcp", "6", "udp", "17"}, r.Protocol) {
		return " -p " + r.Protocol
	}
	return fmt.Sprintf(" -p %s --dport %d:%d", r.Protocol, r.FirstPort, cmp.Or(r.LastPort, r.FirstPort, 65535))
}

func natTable(cloud Cloud) string {
	var t table
	for _, i := range cloud.interfaces() {
		if i.Public.IsValid() {
			t.addf("PREROUTING -d %s -j DNAT --to-destination %s", i.Public, i.Address)
			t.addf("OUTPUT -d %s -j DNAT --to-destination %s", i.Public, i.Address)
		}
	}
	return t.text("nat")
}
