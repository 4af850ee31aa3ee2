package installconfig

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

var (
	dockerBridge = netip.MustParsePrefix("172.17.0.0/16")

	unusableRanges = []namedRange{
		{"the reserved range", netip.MustParsePrefix("0.0.0.0/8")},
		{"the loopback range", netip.MustParsePrefix("127.0.0.0/8")},
		{"the link-local range", netip.MustParsePrefix("169.254.0.0/16")},
		{"the multicast range", netip.MustParsePrefix("224.0.0.0/4")},
	}
)

type namedRange struct {
	name string
	cidr netip.Prefix
}

// ranges returns the networks that were read or defaulted, named by their path.
func (n *Networking) ranges(r *report) []namedRange {
	var ranges []namedRange
	for i, network := range n.MachineNetwork {
		ranges = append(ranges, namedRange{schema.Index("networking.machineNetwork", i) + ".cidr", network.CIDR})
	}
	ranges = append(ranges,
		namedRange{"networking.clusterNetwork[0].cidr", n.ClusterNetwork[0].CIDR},
		namedRange{"networking.serviceNetwork[0]", n.ServiceNetwork[0]})
	return slices.DeleteFunc(ranges, func(a namedRange) bool { return !a.cidr.IsValid() || r.isUnread(a.name) })
}

func (n *Networking) checkRanges(r *report) {
	ranges := n.ranges(r)
	for _, a := range ranges {
		for _, b := range unusableRanges {
			if a.cidr.Overlaps(b.cidr) {
				r.errorf(a.name, "%s overlaps %s %s; choose another", a.cidr, b.name, b.cidr)
			}
		}
		if a.cidr.Overlaps(dockerBridge) {
			r.warnf(a.name, "%s overlaps %s, Docker's default bridge; a host that runs Docker may not reach it", a.cidr, dockerBridge)
		}
	}

	// Networks overlap only by nesting, so in order of address each needs
	// comparing only with those that are still open.
	slices.SortStableFunc(ranges, func(a, b namedRange) int { return a.cidr.Compare(b.cidr) })
	var open []namedRange
	for _, inner := range ranges {
		open = slices.DeleteFunc(open, func(outer namedRange) bool { return !outer.cidr.Overlaps(inner.cidr) })
		for _, outer := range open {
			reportOverlap(r, inner, outer)
		}
		if r.omitted > 0 {
			return
		}
		open = append(open, inner)
	}
}

// reportOverlap blames a network that the user wrote, rather than a default.
func reportOverlap(r *report, a, b namedRange) {
	if !r.has(a.name) {
		a, b = b, a
	}
	origin := "the default"
	if r.has(b.name) {
		origin = fmt.Sprintf("line %d", r.lines[b.name])
	}
	r.errorf(a.name, "%s overlaps %s, %s (%s); change one of them", a.cidr, b.name, b.cidr, origin)
}
