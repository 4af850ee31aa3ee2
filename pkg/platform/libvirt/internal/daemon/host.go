package daemon

import (
	"errors"
	"path"
	"slices"

	"libvirt.org/go/libvirtxml"
)

// HasKVM reports whether amd64 guests run on the host's own CPU. It fails if they do not run at all.
func (c Conn) HasKVM() (bool, error) {
	text, err := c.ConnectGetCapabilities()
	if err != nil {
		return false, err
	}
	var capabilities libvirtxml.Caps
	if err := capabilities.Unmarshal(text); err != nil {
		return false, err
	}
	for _, guest := range capabilities.Guests {
		if guest.OSType == "hvm" && guest.Arch.Name == "x86_64" {
			return slices.ContainsFunc(guest.Arch.Domains, func(d libvirtxml.CapsGuestDomain) bool { return d.Type == "kvm" }), nil
		}
	}
	return false, errors.New("libvirt's host has no QEMU for amd64 guests; on Debian: apt-get install qemu-system-x86 qemu-utils")
}

// AvailableMiB is the host's memory that is free, or only holds caches.
func (c Conn) AvailableMiB() (int, error) {
	const allCells = -1
	_, count, err := c.NodeGetMemoryStats(0, allCells, 0)
	if err != nil {
		return 0, err
	}
	stats, _, err := c.NodeGetMemoryStats(count, allCells, 0)
	var kibibytes uint64
	for _, stat := range stats {
		if slices.Contains([]string{"free", "buffers", "cached"}, stat.Field) {
			kibibytes += stat.Value
		}
	}
	return int(kibibytes >> 10), err
}

// FreeBytes is the room in ImagesFolder, which libvirt knows only if a running pool is that folder or lies in it.
func (c Conn) FreeBytes() (free uint64, known bool, err error) {
	pools, err := c.Pools()
	if err != nil {
		return 0, false, err
	}
	for _, p := range pools {
		text, err := c.StoragePoolGetXMLDesc(p.Handle, 0)
		var definition libvirtxml.StoragePool
		if err != nil || !p.Active || definition.Unmarshal(text) != nil || definition.Target == nil {
			continue
		}
		// The figure is as old as the last refresh, which fails while a volume is being made.
		if (p.Marked() || path.Clean(definition.Target.Path) == ImagesFolder) && c.StoragePoolRefresh(p.Handle, 0) == nil {
			_, _, _, free, err = c.StoragePoolGetInfo(p.Handle)
			return free, true, err
		}
	}
	return 0, false, nil
}
