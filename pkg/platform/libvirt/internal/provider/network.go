package provider

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"libvirt.org/go/libvirtxml"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// network is behind NAT, and gives addresses only to the domains that have entered themselves in it.
type network struct {
	Name   string  `tfsdk:"name"`
	Bridge string  `tfsdk:"bridge"`
	CIDR   string  `tfsdk:"cidr"`
	Domain string  `tfsdk:"domain"`
	Apps   *string `tfsdk:"apps"`
}

func (network) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name":   identifier("The network's name."),
		"bridge": text("The name of its bridge on the host. If it is empty, libvirt picks one."),
		"cidr":   text("Its addresses, of which the host takes the first."),
		"domain": text("The DNS domain for which it alone answers."),
		"apps":   schema.StringAttribute{Optional: true, Description: "The address of *.apps in that domain, from when it is made."},
	}
}

func (s session) network(name string) (daemon.Network, error) {
	found, err := s.Network(name)
	if err == nil && found.Mark.InfraID != s.infraID {
		err = daemon.NotOurs("network", name)
	}
	return found, err
}

func (n network) Read(s session) (*network, error) {
	found, err := s.network(n.Name)
	if err != nil || !found.Active {
		return nil, err
	}
	return new(n.as(found)), nil
}

func (n network) as(found daemon.Network) network {
	actual := network{Name: found.Name, Apps: n.Apps}
	if n.Bridge != "" && found.Bridge != nil {
		actual.Bridge = found.Bridge.Name
	}
	if prefixes := found.Prefixes(); len(prefixes) > 0 {
		actual.CIDR = prefixes[0].String()
	}
	if found.Domain != nil {
		actual.Domain = found.Domain.Name
	}
	return actual
}

func (n network) Ensure(s session) error {
	found, err := s.network(n.Name)
	if daemon.Gone(err) {
		found, err = n.define(s)
	}
	switch {
	case err != nil:
		return err
	case n.as(found) != n:
		return fmt.Errorf("the network is %+v, and cannot become %+v; undo that with `virsh net-edit`", n.as(found), n)
	case found.Active:
		return nil
	}
	return s.NetworkCreate(found.Handle)
}

func (n network) define(s session) (daemon.Network, error) {
	prefix, err := netip.ParsePrefix(n.CIDR)
	if err != nil {
		return daemon.Network{}, err
	}
	mark, err := s.mark(false)
	if err != nil {
		return daemon.Network{}, err
	}
	// libvirt's own records have no wildcards.
	var wildcard *libvirtxml.NetworkDnsmasqOptions
	if n.Apps != nil {
		wildcard = &libvirtxml.NetworkDnsmasqOptions{Option: []libvirtxml.NetworkDnsmasqOption{{Value: "address=/apps." + n.Domain + "/" + *n.Apps}}}
	}
	definition, err := (&libvirtxml.Network{
		DnsmasqOptions: wildcard,
		Name:           n.Name,
		Metadata:       &libvirtxml.NetworkMetadata{XML: mark},
		Forward:        &libvirtxml.NetworkForward{Mode: "nat"},
		// With the spanning tree protocol, a new port drops the first packets.
		Bridge: &libvirtxml.NetworkBridge{Name: n.Bridge, STP: "off"},
		Domain: &libvirtxml.NetworkDomain{Name: n.Domain, LocalOnly: "yes"},
		IPs:    []libvirtxml.NetworkIP{{Address: api.Host(prefix, 1).String(), Prefix: uint(prefix.Bits())}},
	}).Marshal()
	if err != nil {
		return daemon.Network{}, err
	}
	if _, err := s.NetworkDefineXML(definition); err != nil {
		return daemon.Network{}, err
	}
	return s.network(n.Name)
}

func (n network) Remove(s session) error {
	found, err := s.network(n.Name)
	if err != nil {
		return err
	}
	return s.RemoveNetwork(found)
}

func (s session) mark(bootstrap bool) (string, error) {
	return daemon.Mark{InfraID: s.infraID, Bootstrap: bootstrap, Created: time.Now().UTC().Truncate(time.Second)}.XML()
}
