package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/platform"
)

func mastersOf(machines []api.Machine) []api.Machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m api.Machine) bool { return m.Pool != api.MasterPool })
}

func named(name string) func(api.Machine) bool {
	return func(m api.Machine) bool { return m.Name == name }
}

// WantedMasters are those of the directory.
func (f Fleet) WantedMasters() []api.Machine { return mastersOf(f.Wanted.Machines) }

func (f Fleet) isMaster(name string) bool {
	return slices.Contains(f.Last.Masters, name) || slices.ContainsFunc(mastersOf(slices.Concat(f.Wanted.Machines, f.Before.Machines)), named(name))
}

// FoundMasters are those that exist, and that the directory wants or has wanted.
func (f Fleet) FoundMasters() []platform.Machine {
	return slices.DeleteFunc(append([]platform.Machine{}, f.Found...), func(m platform.Machine) bool { return !f.isMaster(m.Name) })
}

// MasterAddresses are those of FoundMasters, as far as they are known.
func (f Fleet) MasterAddresses() (addresses []netip.Addr) {
	for _, m := range f.FoundMasters() {
		if m.Address.IsValid() {
			addresses = append(addresses, m.Address)
		}
	}
	return addresses
}

func (f Fleet) hasDisk(name string) bool {
	return slices.ContainsFunc(f.Found, func(m platform.Machine) bool { return m.Name == name && !m.DiskLost })
}

func (f Fleet) lacksMasters() bool {
	return slices.ContainsFunc(f.WantedMasters(), func(m api.Machine) bool { return !f.hasDisk(m.Name) })
}

// DescribeMasters lists the masters that exist, and further ones. One that the directory lacks is like its first.
func (f Fleet) DescribeMasters(further ...string) (masters []api.Machine) {
	known := slices.Concat(f.WantedMasters(), mastersOf(f.Before.Machines))
	for _, m := range f.FoundMasters() {
		if !m.DiskLost {
			further = append(further, m.Name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(further))) {
		master := known[max(slices.IndexFunc(known, named(name)), 0)]
		master.Name = name
		masters = append(masters, master)
	}
	return masters
}

// LostMasters names those that were made and have no machine or no disk now.
func (f Fleet) LostMasters() (names []string) {
	for _, m := range mastersOf(f.Before.Machines) {
		if !f.hasDisk(m.Name) && !slices.Contains(f.Last.Joining, m.Name) {
			names = append(names, m.Name)
		}
	}
	return names
}

// CanSpare reports whether the masters that have a disk, less some, would be a quorum.
func (f Fleet) CanSpare(names []string) bool {
	there := f.DescribeMasters()
	all := len(there) + len(f.LostMasters())
	return len(slices.DeleteFunc(there, func(m api.Machine) bool { return slices.Contains(names, m.Name) })) > all/2
}

// checkLost leaves it to the user to give a master up.
func (f Fleet) checkLost() error {
	lost := slices.DeleteFunc(f.LostMasters(), func(name string) bool {
		return slices.Contains(f.Named, name) || slices.Contains(f.Last.Replacing, name) || !slices.ContainsFunc(f.Wanted.Machines, named(name))
	})
	if len(lost) == 0 {
		return nil
	}
	return exit.Cluster.Wrap(fmt.Errorf("the machine or the disk of %s is gone. Run `replace machine %s`, with --take-over if an upgrade has not ended",
		strings.Join(lost, " and "), strings.Join(lost, " ")))
}
