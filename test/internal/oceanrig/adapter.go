package oceanrig

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/digitalocean/godo"

	"github.com/installer/installer/test/internal/rehearsal"
)

// Census has a line for each resource, in order. One that exists twice has two.
func (c *Cloud) Census() (lines []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	name(&lines, "droplet", c.Droplets, func(d *Droplet) string { return d.Name })
	name(&lines, "balancer", c.Balancers, func(b *godo.LoadBalancer) string { return b.Name })
	name(&lines, "firewall", c.Firewalls, func(f *godo.Firewall) string { return f.Name })
	name(&lines, "VPC", c.VPCs, func(v *godo.VPC) string { return v.Name })
	name(&lines, "image", c.Images, func(i *godo.Image) string { return i.Name })
	name(&lines, "key", c.Keys, func(k *godo.Key) string { return k.Name })
	name(&lines, "tag", c.Tags, func(t *godo.Tag) string { return t.Name })
	for zone, records := range c.Records {
		name(&lines, "record", records, func(r *godo.DomainRecord) string { return fmt.Sprint(r.Name, ".", zone, " ", r.Data) })
	}
	return slices.Sorted(slices.Values(lines))
}

func name[T any](lines *[]string, kind string, items []T, of func(T) string) {
	for _, item := range items {
		*lines = append(*lines, kind+" "+of(item))
	}
}

// Addresses are zero while the droplet is new.
func (d *Droplet) Addresses() (public, private netip.Addr) {
	if len(d.Networks.V4) == 0 {
		return public, private
	}
	return netip.MustParseAddr(d.Networks.V4[0].IPAddress), netip.MustParseAddr(d.Networks.V4[1].IPAddress)
}

// Describe gives a rehearsal what exists.
func (c *Cloud) Describe() (cloud rehearsal.Cloud) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, d := range c.tagged(nil) {
		cloud.Machines = append(cloud.Machines, c.machineOf(d))
	}
	for _, b := range c.Balancers {
		if b.IP != "" {
			cloud.Balancers = append(cloud.Balancers, c.balancerOf(b))
		}
	}
	for _, domain := range slices.Sorted(maps.Keys(c.Records)) {
		addresses := map[string][]netip.Addr{}
		for _, r := range c.Records[domain] {
			if r.Type == "A" {
				addresses[r.Name] = append(addresses[r.Name], netip.MustParseAddr(r.Data))
			}
		}
		zone := rehearsal.Zone{Name: domain}
		for _, name := range slices.Sorted(maps.Keys(addresses)) {
			zone.Records = append(zone.Records, rehearsal.Record{Name: name + "." + domain, Addresses: addresses[name]})
		}
		cloud.Zones = append(cloud.Zones, zone)
	}
	return cloud
}

// tagged returns the droplets that have their addresses and, unless tags is nil, one of those.
func (c *Cloud) tagged(tags []string) []*Droplet {
	return slices.DeleteFunc(slices.Clone(c.Droplets), func(d *Droplet) bool { return d.Status == "new" || tags != nil && !d.hasAny(tags) })
}

var open = []rehearsal.Rule{{Peers: []netip.Prefix{rehearsal.Anywhere}}}

func (c *Cloud) machineOf(d *Droplet) rehearsal.Machine {
	m := rehearsal.Machine{
		ID: strconv.Itoa(d.ID), Hostname: d.Name, LeaseName: "localhost", UserData: []byte(d.UserData), Subnet: netip.MustParsePrefix(c.vpc(d.VPCUUID).IPRange),
		Metadata: rehearsal.FlatcarMetadata("COREOS_DIGITALOCEAN_HOSTNAME="+d.Name, "COREOS_DIGITALOCEAN_REGION="+Region),
	}
	m.Outer, m.Address = d.Addresses()
	firewalls := c.firewallsOf(d)
	if len(firewalls) == 0 {
		m.Ingress, m.Egress = open, open
	}
	for _, f := range firewalls {
		for _, rule := range f.InboundRules {
			m.Ingress = append(m.Ingress, c.ruleOf(rule.Protocol, rule.PortRange, *rule.Sources))
		}
		for _, rule := range f.OutboundRules {
			m.Egress = append(m.Egress, c.ruleOf(rule.Protocol, rule.PortRange, godo.Sources(*rule.Destinations)))
		}
	}
	return m
}

func (c *Cloud) ruleOf(protocol, ports string, peers godo.Sources) rehearsal.Rule {
	port := func(text string) uint16 {
		n, _ := strconv.Atoi(text)
		return uint16(n)
	}
	first, last, _ := strings.Cut(ports, "-")
	rule := rehearsal.Rule{Protocol: protocol, FirstPort: port(first), LastPort: port(last)}
	for _, text := range peers.Addresses {
		rule.Peers = append(rule.Peers, netip.MustParsePrefix(text))
	}
	for _, d := range c.tagged(append([]string{}, peers.Tags...)) {
		public, private := d.Addresses()
		rule.Peers = append(rule.Peers, rehearsal.Only(public), rehearsal.Only(private))
	}
	for _, id := range peers.LoadBalancerUIDs {
		rule.Peers = append(rule.Peers, rehearsal.Only(netip.MustParseAddr(c.privateAddress[id])))
	}
	return rule
}

func (c *Cloud) balancerOf(b *godo.LoadBalancer) rehearsal.Balancer {
	made := rehearsal.Balancer{Interface: rehearsal.Interface{
		Address: netip.MustParseAddr(c.privateAddress[b.ID]), Public: netip.MustParseAddr(b.IP), Egress: open,
	}}
	check := rehearsal.HealthCheck{Scheme: b.HealthCheck.Protocol, Port: uint16(b.HealthCheck.Port), Path: b.HealthCheck.Path}
	for _, rule := range b.ForwardingRules {
		listener := rehearsal.Listener{Port: uint16(rule.EntryPort), Check: check}
		for _, d := range c.tagged([]string{b.Tag}) {
			_, private := d.Addresses()
			listener.Targets = append(listener.Targets, netip.AddrPortFrom(private, uint16(rule.TargetPort)))
		}
		made.Listeners = append(made.Listeners, listener)
		made.Ingress = append(made.Ingress, rehearsal.Rule{Protocol: "tcp", FirstPort: listener.Port, Peers: open[0].Peers})
	}
	return made
}
