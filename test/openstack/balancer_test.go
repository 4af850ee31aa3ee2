//go:build e2e

package openstack

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/openstackrig"
	"github.com/installer/installer/test/internal/rehearsal"
)

// TestOwnBalancer gives the cluster a balancer and records of the user's, at the addresses that docs/openstack.md names.
func TestOwnBalancer(t *testing.T) {
	p := newProject(t)
	before := p.everything()
	inside, public := netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("203.0.113.200")
	listener := func(port uint16, path string, hosts ...string) rehearsal.Listener {
		l := rehearsal.Listener{Port: port}
		if path != "" {
			l.Check = rehearsal.HealthCheck{Scheme: "https", Path: path}
		}
		for _, host := range hosts {
			l.Targets = append(l.Targets, netip.AddrPortFrom(netip.MustParseAddr(host), port))
		}
		return l
	}
	open := []rehearsal.Rule{{Peers: []netip.Prefix{rehearsal.Anywhere}}}
	p.cloud.RehearseWith(t, p.ID, rehearsal.Cloud{
		Balancers: []rehearsal.Balancer{{
			Interface: rehearsal.Interface{Address: inside, Public: public, Ingress: open, Egress: open},
			Listeners: []rehearsal.Listener{
				listener(6443, "/readyz", "10.0.0.4"), listener(22623, "/healthz", "10.0.0.3", "10.0.0.4"), listener(19531, "", "10.0.0.3", "10.0.0.4"),
			},
		}},
		Zones: []rehearsal.Zone{{Name: "test", Records: []rehearsal.Record{
			{Name: "api.demo.cluster.test", Addresses: []netip.Addr{public}},
			{Name: "api-int.demo.cluster.test", Addresses: []netip.Addr{inside}},
			{Name: openstackrig.GlanceName, Addresses: []netip.Addr{rehearsal.Outside}},
		}}},
	})

	d := p.newDir(t, 1, 1, fmt.Sprintf("loadBalancer: {type: UserManaged}\n    externalDNS: [%s]", rehearsal.Resolver))
	output := d.Create().Output
	assert.Contains(t, output, "-master-0 at 10.0.0.4, for 6443")
	assert.Contains(t, d.Read("outputs.json"), `-master-0": "10.0.0.4"`)
	assert.Len(t, p.servers(), 2)
	assert.Empty(t, p.neutron("floatingips"))
	d.Edit(harness.ConfigFile, "{name: worker, ", "{name: worker, kubelet: {maxPods: 42}, ")
	d.Apply()
	d.Install("destroy", "cluster").OK(t)
	assert.Equal(t, before, p.everything())
}
