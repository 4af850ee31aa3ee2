package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"libvirt.org/go/libvirtxml"

	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// domain is a machine, with its entries in its network.
type domain struct {
	Name      string `tfsdk:"name"`
	Bootstrap bool   `tfsdk:"bootstrap"`
	Running   bool   `tfsdk:"running"`
	// UEFI is nil in the state of the first release.
	UEFI      *bool `tfsdk:"uefi"`
	VCPUs     uint  `tfsdk:"vcpus"`
	MemoryMiB uint  `tfsdk:"memory_mib"`

	Pool     string  `tfsdk:"pool"`
	Disk     string  `tfsdk:"disk"`
	Ignition string  `tfsdk:"ignition"`
	Release  *string `tfsdk:"release"`

	Network string   `tfsdk:"network"`
	MAC     string   `tfsdk:"mac"`
	Address string   `tfsdk:"address"`
	Aliases []string `tfsdk:"aliases"`
}

func (domain) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name":       identifier("The machine's name."),
		"bootstrap":  schema.BoolAttribute{Required: true, Description: "Whether it gets the bootstrap machine's mark."},
		"running":    schema.BoolAttribute{Required: true, Description: "Whether it is started if it is shut off."},
		"uefi":       schema.BoolAttribute{Required: true, Description: "Whether it is made with UEFI in place of a BIOS."},
		"vcpus":      schema.Int64Attribute{Required: true, Description: "Its CPUs, from its next start."},
		"memory_mib": schema.Int64Attribute{Required: true, Description: "Its memory, from its next start."},
		"pool":       identifier("The pool of its volumes."),
		"disk":       identifier("The overlay from which it boots."),
		"ignition":   identifier("The volume that holds its Ignition config."),
		"release":    schema.StringAttribute{Optional: true, Description: "A volume that it gets as a read-only disk."},
		"network":    identifier("Its network."),
		"mac":        text("Its MAC address."),
		"address":    text("The address of its fixed lease."),
		"aliases":    schema.ListAttribute{Required: true, ElementType: types.StringType, Description: "DNS names of that address, which machines may share."},
	}
}

func (s session) domain(name string) (daemon.Domain, error) {
	found, err := s.Domain(name)
	if err == nil && found.Mark.InfraID != s.infraID {
		err = daemon.NotOurs("domain", name)
	}
	return found, err
}

func (d domain) Read(s session) (*domain, error) {
	found, err := s.domain(d.Name)
	if err != nil {
		return nil, err
	}
	definition, err := found.Definition()
	if err != nil {
		return nil, err
	}
	// libvirt writes sizes in KiB.
	d.Running, d.VCPUs, d.MemoryMiB = found.Active, definition.VCPU.Value, definition.Memory.Value>>10
	n, err := s.network(d.Network)
	if err != nil && !daemon.Gone(err) {
		return nil, err
	}
	host, _ := n.Host(d.Name)
	d.MAC, d.Address, d.Aliases = host.MAC, host.Address, host.Aliases
	return &d, nil
}

func (d domain) Ensure(s session) error {
	found, err := s.domain(d.Name)
	var definition *libvirtxml.Domain
	if daemon.Gone(err) {
		definition, err = d.definition(s)
	} else if err == nil {
		definition, err = found.Definition()
	}
	if err != nil {
		return err
	}
	// The rest of an existing definition stays, with any device that the user has added.
	definition.VCPU = &libvirtxml.DomainVCPU{Value: d.VCPUs}
	definition.Memory, definition.CurrentMemory = &libvirtxml.DomainMemory{Value: d.MemoryMiB, Unit: "MiB"}, nil
	text, err := definition.Marshal()
	if err != nil {
		return err
	}
	handle, err := s.DomainDefineXML(text)
	if err != nil {
		return err
	}
	if err := s.SetHost(d.Network, daemon.Host{Name: d.Name, MAC: d.MAC, Address: d.Address, Aliases: d.Aliases}); err != nil || found.Active || !d.Running {
		return err
	}
	return s.DomainCreate(handle)
}

func (d domain) Remove(s session) error {
	found, err := s.domain(d.Name)
	if err != nil {
		return err
	}
	if err := s.RemoveHost(d.Network, d.Name); err != nil {
		return err
	}
	return s.RemoveDomain(found)
}
