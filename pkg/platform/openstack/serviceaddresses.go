package openstack

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// serviceAddresses are those of Services of type LoadBalancer.
func (l *layout) serviceAddresses() api.AddressRange { return l.Config.ServiceAddresses(l.Site) }

// lastFree ends the addresses that Neutron gives out.
func (l *layout) lastFree() netip.Addr {
	if first := l.serviceAddresses().First; first.IsValid() {
		return first.Prev()
	}
	return broadcast(l.network()).Prev()
}

// allowServiceAddresses lets every node's port use them. It cannot be left to OpenTofu, whose state has only new nodes.
func (l *layout) allowServiceAddresses(ctx context.Context, networkID string) error {
	pages, err := ports.List(l.cloud.Network, ports.ListOpts{NetworkID: networkID}).AllPages(ctx)
	if err != nil {
		return err
	}
	all, err := ports.ExtractPorts(pages)
	if err != nil {
		return err
	}
	for _, port := range all {
		for _, fixed := range port.FixedIPs {
			// A port that no device uses is how a user attaches a floating IP to a Service's address.
			if address, _ := netip.ParseAddr(fixed.IPAddress); port.DeviceID != "" && l.serviceAddresses().Contains(address) {
				return fmt.Errorf("the port %s has %s, which is among loadBalancerAddresses; choose another range", port.ID, address)
			}
		}
		if !owned.Mark(port.Tags).Has(l.mark()...) || !l.isNode(port.Name) {
			continue
		}
		// Ours carry a prefix length, and lie in the machine network. The user's others stay.
		pairs := slices.DeleteFunc(append([]ports.AddressPair{}, port.AllowedAddressPairs...), func(pair ports.AddressPair) bool {
			prefix, err := netip.ParsePrefix(pair.IPAddress)
			return err == nil && prefix.Bits() > l.network().Bits() && l.network().Contains(prefix.Addr())
		})
		for _, prefix := range l.serviceAddresses().Prefixes() {
			pairs = append(pairs, ports.AddressPair{IPAddress: prefix.String(), MACAddress: port.MACAddress})
		}
		isNew := func(pair ports.AddressPair) bool { return !slices.Contains(port.AllowedAddressPairs, pair) }
		if len(pairs) == len(port.AllowedAddressPairs) && !slices.ContainsFunc(pairs, isNew) {
			continue
		}
		if err := ports.Update(ctx, l.cloud.Network, port.ID, ports.UpdateOpts{AllowedAddressPairs: &pairs}).Err; err != nil {
			return fmt.Errorf("letting %s use loadBalancerAddresses: %w", port.Name, err)
		}
	}
	return nil
}
