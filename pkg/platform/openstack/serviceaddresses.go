package openstack

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/attributestags"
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
	return api.TopOf(l.network()).Last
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
		if err := l.allowOn(ctx, port); err != nil {
			return fmt.Errorf("letting %s use loadBalancerAddresses: %w", port.Name, err)
		}
	}
	return nil
}

// allowedTag records on a port which range its address pairs have from us, so that the user's own stay.
const allowedTag = "allowed="

func (l *layout) allowOn(ctx context.Context, port ports.Port) error {
	wanted, pairs := l.serviceAddresses(), append([]ports.AddressPair{}, port.AllowedAddressPairs...)
	without := func(r api.AddressRange) {
		for _, prefix := range r.Prefixes() {
			pairs = slices.DeleteFunc(pairs, func(pair ports.AddressPair) bool { return pair.IPAddress == prefix.String() })
		}
	}
	var stale []string
	for _, tag := range port.Tags {
		if text, ours := strings.CutPrefix(tag, allowedTag); ours && text != wanted.String() {
			earlier, _ := api.ParseAddressRange(text) // a damaged tag names none
			without(earlier)
			stale = append(stale, tag)
		}
	}
	without(wanted)
	for _, prefix := range wanted.Prefixes() {
		pairs = append(pairs, ports.AddressPair{IPAddress: prefix.String(), MACAddress: port.MACAddress})
	}
	var err error
	if tag := allowedTag + wanted.String(); wanted.First.IsValid() && !slices.Contains(port.Tags, tag) {
		err = attributestags.Add(ctx, l.cloud.Network, "ports", port.ID, tag).Err
	}
	isNew := func(pair ports.AddressPair) bool { return !slices.Contains(port.AllowedAddressPairs, pair) }
	if err == nil && (len(pairs) != len(port.AllowedAddressPairs) || slices.ContainsFunc(pairs, isNew)) {
		err = ports.Update(ctx, l.cloud.Network, port.ID, ports.UpdateOpts{AllowedAddressPairs: &pairs}).Err
	}
	for _, tag := range stale {
		if err == nil {
			err = attributestags.Delete(ctx, l.cloud.Network, "ports", port.ID, tag).Err
		}
	}
	return err
}
