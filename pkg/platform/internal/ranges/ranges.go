// Package ranges picks a machine network for a config that names none, and divides networks.
package ranges

import (
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"slices"
)

// pools are where one is looked for, in this order: a VPN may route all of the first.
var pools = []netip.Prefix{
	netip.MustParsePrefix("10.192.0.0/12"),
	netip.MustParsePrefix("192.168.128.0/17"),
	netip.MustParsePrefix("172.24.0.0/14"),
}

// Free returns a private /24. It picks at random, so that directories staged side by side do not pick the same.
func Free(taken []netip.Prefix) (netip.Prefix, bool) {
	for _, within := range pools {
		base := within.Addr().As4()
		for _, n := range rand.Perm(1 << (24 - within.Bits())) {
			candidate := netip.PrefixFrom(netip.AddrFrom4([4]byte{base[0], base[1] + byte(n>>8), base[2] + byte(n), 0}), 24)
			if !slices.ContainsFunc(taken, candidate.Overlaps) {
				return candidate, true
			}
		}
	}
	return netip.Prefix{}, false
}

// Part returns the nth of the networks within an IPv4 network whose prefixes are so many bits longer.
func Part(network netip.Prefix, longer, n int) netip.Prefix {
	length, address := network.Bits()+longer, network.Addr().As4()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])|uint32(n)<<(32-length))
	return netip.PrefixFrom(netip.AddrFrom4(address), length)
}
