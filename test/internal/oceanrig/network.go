package oceanrig

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/digitalocean/godo"
)

func (c *Cloud) vpc(id string) *godo.VPC {
	return find(c.VPCs, func(v *godo.VPC) bool { return v.ID == id })
}

// addresses gives a resource its public and private address. Neither is ever given twice.
func (c *Cloud) addresses(vpcID string) (public, private string) {
	c.hosts++
	address := netip.MustParsePrefix(c.vpc(vpcID).IPRange).Addr()
	for range c.hosts + 1 {
		address = address.Next()
	}
	return fmt.Sprint("203.0.113.", c.hosts), address.String()
}

// leave takes a resource out of its VPC, some time after it has gone.
func (c *Cloud) leave(vpcID, urn string) {
	c.after(2*actionTime, func() {
		c.Members[vpcID] = slices.DeleteFunc(c.Members[vpcID], func(member string) bool { return member == urn })
	})
}

func (c *Cloud) serveNetwork() {
	c.serveVPCs()
	c.serveBalancers()
	c.serveFirewalls()
}

func (c *Cloud) serveVPCs() {
	list(c, "/v2/vpcs", "vpcs", func(*http.Request) []*godo.VPC { return c.VPCs }, func(v *godo.VPC) string { return v.ID })
	list(c, "/v2/vpcs/{vpc_id}/members", "members", func(r *http.Request) (all []godo.VPCMember) {
		for _, urn := range c.Members[r.PathValue("vpc_id")] {
			all = append(all, godo.VPCMember{URN: urn, Name: "a member"})
		}
		return all
	}, alwaysListed)
	serve(c, "GET /v2/vpcs/{vpc_id}", func(r *http.Request, _ struct{}) reply {
		return get("vpc", c.VPCs, func(v *godo.VPC) bool { return v.ID == r.PathValue("vpc_id") })
	})
	serve(c, "POST /v2/vpcs", func(_ *http.Request, body godo.VPCCreateRequest) reply {
		vpc := &godo.VPC{Name: body.Name, Description: body.Description, RegionSlug: body.RegionSlug, IPRange: cmp.Or(body.IPRange, "10.114.0.0/20"), CreatedAt: time.Now()}
		if find(c.VPCs, func(v *godo.VPC) bool {
			return v.Name == vpc.Name || netip.MustParsePrefix(v.IPRange).Overlaps(netip.MustParsePrefix(vpc.IPRange))
		}) != nil {
			return unprocessable("Another VPC has this name, or overlaps this range")
		}
		_, vpc.ID = c.newID()
		vpc.URN, vpc.Default = "do:vpc:"+vpc.ID, find(c.VPCs, func(v *godo.VPC) bool { return v.RegionSlug == vpc.RegionSlug }) == nil
		c.VPCs = append(c.VPCs, vpc)
		return one(http.StatusCreated, "vpc", vpc)
	})
	serve(c, "DELETE /v2/vpcs/{vpc_id}", func(r *http.Request, _ struct{}) reply {
		id := r.PathValue("vpc_id")
		if vpc := c.vpc(id); vpc != nil && (vpc.Default || len(c.Members[id]) > 0) {
			return refuse(http.StatusForbidden, "A default VPC, or one with members, cannot be deleted")
		}
		return remove(&c.VPCs, func(v *godo.VPC) bool { return v.ID == id })
	})
}

func (c *Cloud) serveBalancers() {
	named := func(r *http.Request) func(*godo.LoadBalancer) bool {
		return func(b *godo.LoadBalancer) bool { return b.ID == r.PathValue("lb_id") }
	}
	list(c, "/v2/load_balancers", "load_balancers", func(*http.Request) []*godo.LoadBalancer { return c.Balancers }, func(b *godo.LoadBalancer) string { return b.ID })
	serve(c, "GET /v2/load_balancers/{lb_id}", func(r *http.Request, _ struct{}) reply { return get("load_balancer", c.Balancers, named(r)) })
	serve(c, "POST /v2/load_balancers", func(_ *http.Request, body godo.LoadBalancerRequest) reply {
		if c.vpc(body.VPCUUID) == nil || !c.hasTag(body.Tag) {
			return unprocessable("The VPC or the tag does not exist")
		}
		b := &godo.LoadBalancer{
			Name: body.Name, Status: "new", Created: now(), Region: region, VPCUUID: body.VPCUUID, Tag: body.Tag,
			ForwardingRules: body.ForwardingRules, HealthCheck: body.HealthCheck,
		}
		_, b.ID = c.newID()
		public, private := c.addresses(b.VPCUUID)
		c.Balancers, c.Members[b.VPCUUID], c.privateAddress[b.ID] = append(c.Balancers, b), append(c.Members[b.VPCUUID], b.URN()), private
		c.after(4*actionTime, func() { b.Status, b.IP = "active", public })
		return one(http.StatusAccepted, "load_balancer", b)
	})
	serve(c, "DELETE /v2/load_balancers/{lb_id}", func(r *http.Request, _ struct{}) reply {
		b, is := find(c.Balancers, named(r)), named(r)
		if b == nil {
			return notFound
		}
		c.after(actionTime, func() { remove(&c.Balancers, is); c.leave(b.VPCUUID, b.URN()) })
		return noContent
	})
}

func (c *Cloud) serveFirewalls() {
	named := func(r *http.Request) func(*godo.Firewall) bool {
		return func(f *godo.Firewall) bool { return f.ID == r.PathValue("firewall_id") }
	}
	set := func(f *godo.Firewall, body godo.FirewallRequest, status int) reply {
		tags := body.Tags
		for _, rule := range body.InboundRules {
			if tags = slices.Concat(tags, rule.Sources.Tags); rule.PortRange == "0" {
				return unprocessable("You must specify a positive value for ports")
			}
		}
		if slices.ContainsFunc(tags, func(tag string) bool { return !c.hasTag(tag) }) {
			return unprocessable("A tag does not exist")
		}
		f.Name, f.Tags, f.InboundRules, f.OutboundRules, f.Status = body.Name, body.Tags, body.InboundRules, body.OutboundRules, "waiting"
		if !slices.Contains(c.Firewalls, f) {
			c.Firewalls = append(c.Firewalls, f)
		}
		c.after(actionTime/2, func() { f.Status = "succeeded" })
		return one(status, "firewall", f)
	}
	list(c, "/v2/firewalls", "firewalls", func(*http.Request) []*godo.Firewall { return c.Firewalls }, func(f *godo.Firewall) string { return f.ID })
	serve(c, "GET /v2/firewalls/{firewall_id}", func(r *http.Request, _ struct{}) reply { return get("firewall", c.Firewalls, named(r)) })
	serve(c, "POST /v2/firewalls", func(_ *http.Request, body godo.FirewallRequest) reply {
		_, id := c.newID()
		return set(&godo.Firewall{ID: id, Created: now(), PendingChanges: []godo.PendingChange{}}, body, http.StatusAccepted)
	})
	serve(c, "PUT /v2/firewalls/{firewall_id}", func(r *http.Request, body godo.FirewallRequest) reply {
		if f := find(c.Firewalls, named(r)); f != nil {
			return set(f, body, http.StatusOK)
		}
		return notFound
	})
	serve(c, "DELETE /v2/firewalls/{firewall_id}", func(r *http.Request, _ struct{}) reply { return remove(&c.Firewalls, named(r)) })
}
