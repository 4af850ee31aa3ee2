package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/cloudnativelabs/kube-router/v2/pkg/utils"
	"github.com/vishvananda/netlink"
)

// spareSet is filled, and then swapped with the set that rules use.
const spareSet = "CLUSTER-SPARE"

// kernelSets keeps the engine's address sets through netlink, since Fedora CoreOS lacks the program ipset.
type kernelSets struct {
	// The engine's controller for policies calls only the methods below.
	utils.IPSetHandler
	// next collects a round's sets, and current has those of the last round.
	next, current map[string]set
}

type set struct {
	kind    string
	entries [][]string
}

func (*kernelSets) Name(name string) string { return name }

func (k *kernelSets) RefreshSet(name string, entries [][]string, kind string) {
	if k.next == nil {
		k.next = map[string]set{}
	}
	k.next[name] = set{kind, entries}
}

// Restore writes the round's sets.
func (k *kernelSets) Restore() error {
	k.current, k.next = k.next, nil
	for name, s := range k.current {
		if err := s.write(name); err != nil {
			return fmt.Errorf("the set %s: %w", name, err)
		}
	}
	return nil
}

// Save is called once the round's rules are in place, to find the sets that can go. It removes them itself.
func (k *kernelSets) Save() error {
	all, err := netlink.IpsetListAll()
	for _, found := range all {
		_, used := k.current[found.SetName]
		if !used && found.References == 0 && (strings.HasPrefix(found.SetName, "KUBE-SRC-") || strings.HasPrefix(found.SetName, "KUBE-DST-")) {
			err = errors.Join(err, netlink.IpsetDestroy(found.SetName))
		}
	}
	return err
}

func (*kernelSets) Sets() map[string]*utils.Set { return nil }

func (s set) write(name string) error {
	// These are the options with which ipset made the sets of an earlier agent.
	options := netlink.IpsetCreateOptions{Timeout: new(uint32(0))}
	if found, err := netlink.IpsetList(name); err == nil {
		// Only sets of one type can be swapped. The engine gives that of a named port either type, and both take its single addresses.
		s.kind = found.TypeName
	} else if err := netlink.IpsetCreate(name, s.kind, options); err != nil {
		return err
	}
	_ = netlink.IpsetDestroy(spareSet) // it is left only by a round that failed
	if err := netlink.IpsetCreate(spareSet, s.kind, options); err != nil {
		return err
	}
	members, err := s.prefixes()
	if err != nil {
		return err
	}
	for _, prefix := range members {
		entry := netlink.IPSetEntry{IP: prefix.Addr().AsSlice(), Replace: true}
		if !prefix.IsSingleIP() {
			entry.CIDR = uint8(prefix.Bits())
		}
		if err := netlink.IpsetAdd(spareSet, &entry); err != nil {
			return err
		}
	}
	return errors.Join(netlink.IpsetSwap(spareSet, name), netlink.IpsetDestroy(spareSet))
}

// prefixes cuts each exception out of the block that it follows, and out of no other.
func (s set) prefixes() ([]netip.Prefix, error) {
	var done, block []netip.Prefix
	for _, entry := range s.entries {
		text := entry[0]
		if !strings.Contains(text, "/") {
			text += "/32"
		}
		prefix, err := netip.ParsePrefix(text)
		switch prefix = prefix.Masked(); {
		case err != nil:
			return nil, err
		case slices.Contains(entry, utils.OptionNoMatch):
			block = subtract(block, prefix)
		// The engine writes 0.0.0.0/0 as two halves, which the kernel needs.
		case text == "128.0.0.0/1" && len(block) == 1 && block[0].String() == "0.0.0.0/1":
			block = append(block, prefix)
		default:
			done, block = append(done, block...), []netip.Prefix{prefix}
		}
	}
	return append(done, block...), nil
}

func subtract(prefixes []netip.Prefix, hole netip.Prefix) (rest []netip.Prefix) {
	for _, p := range prefixes {
		switch {
		case !p.Overlaps(hole):
			rest = append(rest, p)
		case p.Bits() < hole.Bits():
			upper := p.Addr().As4()
			upper[p.Bits()/8] |= 0x80 >> (p.Bits() % 8)
			halves := []netip.Prefix{netip.PrefixFrom(p.Addr(), p.Bits()+1), netip.PrefixFrom(netip.AddrFrom4(upper), p.Bits()+1)}
			rest = append(rest, subtract(halves, hole)...)
		}
	}
	return rest
}
