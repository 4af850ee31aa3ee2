package gcprig

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/installer/installer/test/internal/rehearsal"
)

// Describe gives a rehearsal what exists. It has no VPN.
func (c *Cloud) Describe() (cloud rehearsal.Cloud) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	instances := c.all("", "instances")
	for _, instance := range instances {
		cloud.Machines = append(cloud.Machines, c.machineOf(instance, instances))
	}
	for _, rule := range c.all("", "forwardingRules") {
		cloud.Passthroughs = append(cloud.Passthroughs, c.passthroughOf(rule))
	}
	for _, key := range c.paths(func(key string) bool { return kindOf(key) == "managedZones" }) {
		zone := rehearsal.Zone{Name: c.store[key].Text("dnsName"), Private: c.store[key].Text("visibility") == "private"}
		for _, record := range slices.DeleteFunc(c.children(key+"/rrsets"), func(r Object) bool { return r.Text("type") != "A" }) {
			r := rehearsal.Record{Name: record.Text("name")}
			for _, data := range record.Texts("rrdatas") {
				r.Addresses = append(r.Addresses, netip.MustParseAddr(data))
			}
			zone.Records = append(zone.Records, r)
		}
		cloud.Zones = append(cloud.Zones, zone)
	}
	return cloud
}

func addressOf(instance Object) netip.Addr {
	return netip.MustParseAddr(instance.Text("networkInterfaces.networkIP"))
}

// fullName is the one that the metadata server gives.
func fullName(instance Object) string {
	zone := ""
	if instance.MetadataValue("VmDnsSetting") == "ZonalOnly" {
		zone = "." + path.Base(instance.Text("zone"))
	}
	return instance.Text("name") + zone + ".c." + projectOf(pathOf(instance.Text("selfLink"), "")) + ".internal"
}

// Hostname is the instance's full name or, as systemd and Afterburn do where Linux does not take that, its first part.
func Hostname(instance Object) string {
	if name := fullName(instance); len(name) <= 64 {
		return name
	}
	return instance.Text("name")
}

func (c *Cloud) machineOf(instance Object, all []Object) rehearsal.Machine {
	m := rehearsal.Machine{ID: instance.Text("id"), Hostname: Hostname(instance), UserData: []byte(instance.MetadataValue("user-data"))}
	m.Address = addressOf(instance)
	m.Public, _ = netip.ParseAddr(instance.Text("networkInterfaces.accessConfigs.natIP")) // most have none
	m.Egress = []rehearsal.Rule{{Peers: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}}
	if m.Public.IsValid() || c.hasNAT(instance.Text("networkInterfaces.subnetwork")) {
		m.Egress = []rehearsal.Rule{{Peers: []netip.Prefix{rehearsal.Anywhere}}}
	}
	for _, rule := range c.all("", "firewalls") {
		if rule.Text("network") == instance.Text("networkInterfaces.network") && (rule["targetTags"] == nil || hasTag(instance, rule.Texts("targetTags"))) {
			m.Ingress = append(m.Ingress, rulesOf(rule, all)...)
		}
	}
	kind := "MACHINE_TYPE=projects/" + numberOf(Project) + "/machineTypes/" + path.Base(instance.Text("machineType"))
	m.Metadata = rehearsal.CoreOSMetadata("AFTERBURN_GCP_HOSTNAME="+fullName(instance), "AFTERBURN_GCP_"+kind)
	if strings.Contains(c.store[pathOf(instance.Text("disks.source"), "")].Text("sourceImage"), "flatcar") {
		m.Metadata, m.GuestAgent = rehearsal.FlatcarMetadata("COREOS_GCE_HOSTNAME="+fullName(instance), "COREOS_GCE_"+kind), true
	}
	return m
}

func (c *Cloud) hasNAT(subnet string) bool {
	return slices.ContainsFunc(c.all("", "routers"), func(router Object) bool {
		return slices.ContainsFunc(router.Objects("nats"), func(nat Object) bool { return nat.Text("subnetworks.name") == subnet })
	})
}

func hasTag(instance Object, tags []string) bool {
	return slices.ContainsFunc(instance.Texts("tags.items"), func(tag string) bool { return slices.Contains(tags, tag) })
}

func rulesOf(rule Object, instances []Object) (rules []rehearsal.Rule) {
	var peers []netip.Prefix
	ranges := rule.Texts("sourceRanges")
	for _, text := range ranges {
		peers = append(peers, netip.MustParsePrefix(text))
	}
	if slices.Contains(ranges, "35.191.0.0/16") && slices.Contains(ranges, "130.211.0.0/22") {
		peers = append(peers, rehearsal.Only(rehearsal.Prober))
	}
	for _, instance := range instances {
		if hasTag(instance, rule.Texts("sourceTags")) {
			peers = append(peers, rehearsal.Only(addressOf(instance)))
		}
	}
	for _, allowed := range rule.Objects("allowed") {
		if allowed["ports"] == nil {
			rules = append(rules, rehearsal.Rule{Protocol: allowed.Text("IPProtocol"), Peers: peers})
		}
		for _, ports := range allowed.Texts("ports") {
			first, last, _ := strings.Cut(ports, "-")
			rules = append(rules, rehearsal.Rule{Protocol: allowed.Text("IPProtocol"), FirstPort: port(first), LastPort: port(last), Peers: peers})
		}
	}
	return rules
}

func port(text string) uint16 {
	n, _ := strconv.Atoi(text)
	return uint16(n)
}

func (c *Cloud) passthroughOf(rule Object) rehearsal.Passthrough {
	p := rehearsal.Passthrough{Address: netip.MustParseAddr(rule.Text("IPAddress")), Public: rule.Text("loadBalancingScheme") == "EXTERNAL"}
	for _, text := range rule.Texts("ports") {
		p.Ports = append(p.Ports, port(text))
	}
	service := c.store[pathOf(rule.Text("backendService"), "")]
	for _, backend := range service.Objects("backends") {
		for _, m := range c.members[pathOf(backend.Text("group"), "")] {
			if instance := c.store[m.instance]; instance != nil {
				p.Backends = append(p.Backends, addressOf(instance))
			}
		}
	}
	check := c.store[pathOf(service.Texts("healthChecks")[0], "")]
	p.Check.Port = port(cmp.Or(check.Text("httpsHealthCheck.port"), check.Text("tcpHealthCheck.port")))
	if check.Text("type") == "HTTPS" {
		p.Check.Scheme, p.Check.Path = "https", check.Text("httpsHealthCheck.requestPath")
	}
	return p
}
