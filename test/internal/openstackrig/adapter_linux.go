package openstackrig

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/extradhcpopts"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/rules"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/installer/installer/test/internal/rehearsal"
)

// Rehearse boots a project's servers until the test ends. They share one network, so their addresses must differ.
func (c *Cloud) Rehearse(t testing.TB, projectID string) *rehearsal.Rehearsal {
	t.Helper()
	return c.RehearseWith(t, projectID, rehearsal.Cloud{})
}

// RehearseWith adds the user's own balancers and DNS zones.
func (c *Cloud) RehearseWith(t testing.TB, projectID string, own rehearsal.Cloud) *rehearsal.Rehearsal {
	t.Helper()
	// Only an administrator sees user data.
	admin := c.Connect(t, c.Admin())
	return rehearsal.Start(t, func(ctx context.Context) (rehearsal.Cloud, error) {
		found, err := admin.list(ctx, projectID)
		if err != nil {
			return rehearsal.Cloud{}, err
		}
		return found.describe(own)
	})
}

type port struct {
	ports.Port
	extradhcpopts.ExtraDHCPOptsExt
}

// inventory is what a project has. Servers are listed first, so the rest is no older than they are.
type inventory struct {
	servers  []servers.Server
	ports    []port
	subnets  []subnets.Subnet
	rules    []rules.SecGroupRule
	floating []floatingips.FloatingIP
}

func all[T any](ctx context.Context, pager pagination.Pager, extract func(pagination.Page) ([]T, error)) ([]T, error) {
	pages, err := pager.AllPages(ctx)
	if err != nil {
		return nil, err
	}
	return extract(pages)
}

func extractPorts(page pagination.Page) (found []port, err error) {
	err = ports.ExtractPortsInto(page, &found)
	return found, err
}

func (c Clients) list(ctx context.Context, project string) (found inventory, err error) {
	active := servers.ListOpts{AllTenants: true, TenantID: project, Status: "ACTIVE"}
	if found.servers, err = all(ctx, servers.List(c.Compute, active), servers.ExtractServers); len(found.servers) == 0 {
		return found, err
	}
	var errs [4]error
	found.ports, errs[0] = all(ctx, ports.List(c.Network, ports.ListOpts{ProjectID: project}), extractPorts)
	found.subnets, errs[1] = all(ctx, subnets.List(c.Network, subnets.ListOpts{ProjectID: project}), subnets.ExtractSubnets)
	found.rules, errs[2] = all(ctx, rules.List(c.Network, rules.ListOpts{ProjectID: project}), rules.ExtractRules)
	found.floating, errs[3] = all(ctx, floatingips.List(c.Network, floatingips.ListOpts{ProjectID: project}), floatingips.ExtractFloatingIPs)
	return found, errors.Join(errs[:]...)
}

func (i inventory) describe(cloud rehearsal.Cloud) (rehearsal.Cloud, error) {
	for _, server := range i.servers {
		// A server that is being deleted loses its port first.
		index := slices.IndexFunc(i.ports, func(p port) bool { return p.DeviceID == server.ID && len(p.FixedIPs) > 0 })
		// The cloud has no metadata service.
		if index < 0 || server.Userdata == nil || !server.ConfigDrive {
			continue
		}
		userData, err := base64.StdEncoding.DecodeString(*server.Userdata)
		if err != nil {
			return cloud, fmt.Errorf("the user data of %s: %w", server.Name, err)
		}
		cloud.Machines = append(cloud.Machines, rehearsal.Machine{
			ID:       server.ID,
			Hostname: server.Name,
			// Fedora CoreOS takes the name that Neutron's DHCP makes up.
			LeaseName: "host-" + strings.ReplaceAll(i.ports[index].address().String(), ".", "-"),
			Interface: i.place(i.ports[index]),
			UserData:  userData,
			Resolvers: i.resolvers(i.ports[index]),
			Metadata: rehearsal.CoreOSMetadata(
				"AFTERBURN_OPENSTACK_INSTANCE_UUID=" + server.ID,
			),
		})
	}
	return cloud, nil
}

func (p port) address() netip.Addr { return netip.MustParseAddr(p.FixedIPs[0].IPAddress) }

func (i inventory) place(p port) rehearsal.Interface {
	place := rehearsal.Interface{Address: p.address()}
	for _, floating := range i.floating {
		if floating.PortID == p.ID {
			place.Public = netip.MustParseAddr(floating.FloatingIP)
		}
	}
	for _, r := range i.rules {
		if r.EtherType != "IPv4" || !slices.Contains(p.SecurityGroups, r.SecGroupID) {
			continue
		}
		rule := rehearsal.Rule{Protocol: r.Protocol, FirstPort: uint16(r.PortRangeMin), LastPort: uint16(r.PortRangeMax), Peers: i.peers(r)}
		if r.Direction == "ingress" {
			place.Ingress = append(place.Ingress, rule)
		} else {
			place.Egress = append(place.Egress, rule)
		}
	}
	return place
}

func (i inventory) peers(r rules.SecGroupRule) []netip.Prefix {
	switch {
	case r.RemoteIPPrefix != "":
		return []netip.Prefix{netip.MustParsePrefix(r.RemoteIPPrefix)}
	case r.RemoteGroupID == "":
		return []netip.Prefix{rehearsal.Anywhere}
	}
	var members []netip.Prefix
	for _, p := range i.ports {
		if slices.Contains(p.SecurityGroups, r.RemoteGroupID) && len(p.FixedIPs) > 0 {
			members = append(members, rehearsal.Only(p.address()))
		}
	}
	return members
}

// resolvers are what Neutron's DHCP would name: the port's own, or else the subnet's.
func (i inventory) resolvers(p port) []netip.Addr {
	var names []string
	for _, subnet := range i.subnets {
		if subnet.ID == p.FixedIPs[0].SubnetID {
			names = subnet.DNSNameservers
		}
	}
	for _, option := range p.ExtraDHCPOpts {
		if option.OptName == "dns-server" {
			names = strings.Split(option.OptValue, ",")
		}
	}
	var addresses []netip.Addr
	for _, name := range names {
		addresses = append(addresses, netip.MustParseAddr(name))
	}
	return addresses
}
