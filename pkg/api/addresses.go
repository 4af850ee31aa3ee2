package api

import (
	"errors"
	"net/netip"
	"strings"
)

// AddressRange is a run of IPv4 addresses, with both ends. The zero value has none.
type AddressRange struct {
	First netip.Addr `json:"first"`
	Last  netip.Addr `json:"last"`
}

// ParseAddressRange reads "FIRST-LAST", a CIDR or one address.
func ParseAddressRange(text string) (r AddressRange, err error) {
	first, last, isPair := strings.Cut(text, "-")
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() && prefix == prefix.Masked() {
		return AddressRange{prefix.Addr(), lastAddress(prefix)}, nil
	} else if !isPair {
		last = first
	}
	r.First, _ = netip.ParseAddr(strings.TrimSpace(first))
	r.Last, _ = netip.ParseAddr(strings.TrimSpace(last))
	if !r.First.Is4() || !r.Last.Is4() || r.Last.Less(r.First) {
		return AddressRange{}, errors.New("is no range of IPv4 addresses, such as 10.0.255.1-10.0.255.50 or 10.0.255.0/25")
	}
	return r, nil
}

func lastAddress(prefix netip.Prefix) netip.Addr {
	address := prefix.Addr().As4()
	for bit := prefix.Bits(); bit < 32; bit++ {
		address[bit/8] |= 0x80 >> (bit % 8)
	}
	return netip.AddrFrom4(address)
}

// TopOf returns the last eighth of a network, without its broadcast address.
func TopOf(network netip.Prefix) AddressRange {
	last := lastAddress(network)
	return AddressRange{netip.PrefixFrom(last, min(network.Bits()+3, 31)).Masked().Addr(), last.Prev()}
}

// Contains reports whether an address is in the range.
func (r AddressRange) Contains(address netip.Addr) bool {
	return address.Is4() && !address.Less(r.First) && !r.Last.Less(address)
}

// Within reports whether all the addresses are those of hosts in a network.
func (r AddressRange) Within(network netip.Prefix) bool {
	return network.Addr().Is4() && network.Addr().Less(r.First) && r.Last.Less(lastAddress(network))
}

// Prefixes returns the fewest networks that make up the range.
func (r AddressRange) Prefixes() (prefixes []netip.Prefix) {
	for next := r.First; r.Contains(next); next = lastAddress(prefixes[len(prefixes)-1]).Next() {
		prefix := netip.PrefixFrom(next, 0)
		for prefix != prefix.Masked() || !r.Contains(lastAddress(prefix)) {
			prefix = netip.PrefixFrom(next, prefix.Bits()+1)
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

func (r AddressRange) String() string { return r.First.String() + "-" + r.Last.String() }
