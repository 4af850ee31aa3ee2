package provider

import (
	"libvirt.org/go/libvirtxml"

	"github.com/installer/installer/pkg/ignition"
)

// emulatedCPU is the oldest that current systems take. Newer instructions are slower to emulate than to do without.
const emulatedCPU = "Nehalem"

// definition describes a new machine, but for its size.
func (d domain) definition(s session) (*libvirtxml.Domain, error) {
	kvm, err := s.HasKVM()
	if err != nil {
		return nil, err
	}
	mark, err := s.mark(d.Bootstrap)
	if err != nil {
		return nil, err
	}
	p, err := s.pool(d.Pool)
	if err != nil {
		return nil, err
	}
	// By path and not by pool, which AppArmor's helper cannot follow.
	paths := map[string]string{}
	for _, name := range []*string{&d.Disk, &d.Ignition, d.Release} {
		if name != nil {
			found, err := s.Volume(p, *name)
			if err != nil {
				return nil, err
			}
			paths[*name] = found.Target.Path
		}
	}
	return d.hardware(kvm, mark, paths), nil
}

func (d domain) hardware(kvm bool, mark string, paths map[string]string) *libvirtxml.Domain {
	root := disk("vda", "qcow2", paths[d.Disk])
	root.Driver.Discard = "unmap"
	definition := &libvirtxml.Domain{
		Type:     "kvm",
		Name:     d.Name,
		Metadata: &libvirtxml.DomainMetadata{XML: mark},
		CPU:      &libvirtxml.DomainCPU{Mode: "host-passthrough"},
		OS:       &libvirtxml.DomainOS{Type: &libvirtxml.DomainOSType{Arch: "x86_64", Machine: "q35", Type: "hvm"}},
		Features: &libvirtxml.DomainFeatureList{ACPI: &libvirtxml.DomainFeature{}, APIC: &libvirtxml.DomainFeatureAPIC{}},
		SysInfo: []libvirtxml.DomainSysInfo{{FWCfg: &libvirtxml.DomainSysInfoFWCfg{Entry: []libvirtxml.DomainSysInfoEntry{
			{Name: "opt/com.coreos/config", File: paths[d.Ignition]},
			{Name: "opt/org.flatcar-linux/config", File: paths[d.Ignition]},
		}}}},
		Devices: &libvirtxml.DomainDeviceList{
			Disks: []libvirtxml.DomainDisk{root},
			Interfaces: []libvirtxml.DomainInterface{{
				MAC:    &libvirtxml.DomainInterfaceMAC{Address: d.MAC},
				Source: &libvirtxml.DomainInterfaceSource{Network: &libvirtxml.DomainInterfaceSourceNetwork{Network: d.Network}},
				Model:  &libvirtxml.DomainInterfaceModel{Type: "virtio"},
			}},
			Serials: []libvirtxml.DomainSerial{{Source: &libvirtxml.DomainChardevSource{Pty: &libvirtxml.DomainChardevSourcePty{}}}},
			// Some boot loaders will not start without a screen.
			Videos: []libvirtxml.DomainVideo{{Model: libvirtxml.DomainVideoModel{Type: "vga"}}},
			RNGs: []libvirtxml.DomainRNG{{
				Model:   "virtio",
				Backend: &libvirtxml.DomainRNGBackend{Random: &libvirtxml.DomainRNGBackendRandom{Device: "/dev/urandom"}},
			}},
			Controllers: []libvirtxml.DomainController{{Type: "usb", Model: "none"}},
		},
	}
	if !kvm {
		definition.Type = "qemu"
		definition.CPU = &libvirtxml.DomainCPU{Mode: "custom", Check: "none", Model: &libvirtxml.DomainCPUModel{Value: emulatedCPU}}
	}
	if d.UEFI != nil && *d.UEFI {
		// Neither our image's GRUB nor Flatcar's is signed.
		definition.OS.Firmware = "efi"
		definition.OS.FirmwareInfo = &libvirtxml.DomainOSFirmwareInfo{Features: []libvirtxml.DomainOSFirmwareFeature{{Name: "secure-boot", Enabled: "no"}}}
	}
	if d.Release != nil {
		release := disk("vdb", "raw", paths[*d.Release])
		release.ReadOnly, release.Serial = &libvirtxml.DomainDiskReadOnly{}, ignition.ReleaseDiskSerial
		definition.Devices.Disks = append(definition.Devices.Disks, release)
	}
	return definition
}

func disk(device, format, path string) libvirtxml.DomainDisk {
	return libvirtxml.DomainDisk{
		Device: "disk",
		Driver: &libvirtxml.DomainDiskDriver{Name: "qemu", Type: format},
		Source: &libvirtxml.DomainDiskSource{File: &libvirtxml.DomainDiskSourceFile{File: path}},
		Target: &libvirtxml.DomainDiskTarget{Dev: device, Bus: "virtio"},
	}
}
