package installconfig

import (
	"cmp"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"slices"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// Libvirt holds the settings of a cluster of virtual machines.
type Libvirt struct {
	// The daemon's address, with the scheme qemu, qemu+unix, qemu+tcp or
	// qemu+ssh. The default is `qemu:///system`.
	URI string `json:"URI"`

	// The cluster's virtual network.
	Network LibvirtNetwork `json:"network,omitzero"`

	// The machines' firmware. The default is bios. For uefi the host needs OVMF.
	Firmware string `json:"firmware,omitempty" enum:"bios,uefi"`

	// Machine settings for the pools that do not give their own.
	DefaultMachinePlatform *LibvirtPool `json:"defaultMachinePlatform,omitempty"`
}

// LibvirtNetwork is a virtual network.
type LibvirtNetwork struct {
	// The name of the network's bridge on the host. Without it, libvirt picks one.
	Interface string `json:"if,omitempty"`
}

// LibvirtPool holds the settings of virtual machines.
type LibvirtPool struct {
	// The number of virtual CPUs. The default is 2.
	VCPUs int `json:"vcpus,omitempty"`

	// The memory in MiB. The default is 4096 for masters and 2048 for workers.
	MemoryMiB int `json:"memoryMiB,omitempty"`

	// The size of the disk in GiB, which takes room only as it fills. The default is 20.
	DiskGiB int `json:"diskGiB,omitempty"`
}

var libvirtPoolExtraKeys = []schema.Extra{
	{Name: "image", Refusal: "name the image in OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE instead"},
}

var (
	libvirtSchemes = []string{"qemu", "qemu+unix", "qemu+tcp", "qemu+ssh"}
	interfaceName  = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]{0,14}$`)
)

func (*Libvirt) traits() platformTraits {
	return platformTraits{
		replicas: 1, machineNetwork: netip.MustParsePrefix("192.168.126.0/24"), ownsNetwork: true,
		// The network and broadcast addresses, the host and the bootstrap machine.
		reservedAddresses: 4,
		extraKeys:         extraKeysByType{reflect.TypeFor[LibvirtPool](): libvirtPoolExtraKeys},
	}
}

func (l Libvirt) fixed() Platform {
	l.DefaultMachinePlatform = nil
	return Platform{Libvirt: &l}
}

func (l *Libvirt) complete(r *report, c *Config, defaults Defaults) {
	const path = "platform.libvirt"
	l.URI = cmp.Or(l.URI, defaults.LibvirtURI)
	if u, err := url.Parse(l.URI); err != nil || !slices.Contains(libvirtSchemes, u.Scheme) || u.Path == "" {
		r.errorf(path+".URI", "must be a URI such as qemu:///system, qemu+tcp://host/system or qemu+ssh://user@host/system")
	}
	if name := l.Network.Interface; name != "" && !interfaceName.MatchString(name) {
		r.errorf(path+".network.if", "%s is not an interface name: use up to 15 letters, digits and - _ .", show(name))
	}
	l.DefaultMachinePlatform.check(r, path+".defaultMachinePlatform")
	for poolPath, pool := range c.pools() {
		pool.Platform.Libvirt.check(r, poolPath+".platform.libvirt")
	}
}

func (p *LibvirtPool) check(r *report, path string) {
	if p != nil {
		checkAtLeast(r, path+".memoryMiB", p.MemoryMiB, 512)
		checkAtLeast(r, path+".diskGiB", p.DiskGiB, minDiskGiB)
	}
}

func (l *Libvirt) redacted() Platform {
	masked := *l
	masked.URI = redactURL(l.URI)
	return Platform{Libvirt: &masked}
}
