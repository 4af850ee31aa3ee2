package daemon

import (
	"github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"
)

// Domain is a virtual machine as it is defined.
type Domain struct {
	Handle libvirt.Domain
	Mark   Mark
	Active bool
	// description is parsed on demand, so that nothing in another's domain can fail a listing.
	description string
}

// Domain finds one by name.
func (c Conn) Domain(name string) (Domain, error) {
	handle, err := c.DomainLookupByName(name)
	if err != nil {
		return Domain{}, err
	}
	return c.describeDomain(handle)
}

// Domains lists everyone's.
func (c Conn) Domains() ([]Domain, error) {
	handles, _, err := c.ConnectListAllDomains(1, 0)
	if err != nil {
		return nil, err
	}
	return lookUpAll(handles, c.describeDomain)
}

func (c Conn) describeDomain(handle libvirt.Domain) (Domain, error) {
	text, err := c.DomainGetXMLDesc(handle, libvirt.DomainXMLInactive)
	if err != nil {
		return Domain{}, err
	}
	active, err := c.DomainIsActive(handle)
	return Domain{Handle: handle, Mark: markIn(text), Active: active == 1, description: text}, err
}

// Definition is what the domain is at its next start.
func (d Domain) Definition() (*libvirtxml.Domain, error) {
	definition := new(libvirtxml.Domain)
	return definition, definition.Unmarshal(d.description)
}

// PowerOff stops a machine at once, if it runs.
func (c Conn) PowerOff(d Domain) error { return unlessStopped(c.DomainDestroy(d.Handle)) }

// ShutDown asks a guest to power off.
func (c Conn) ShutDown(d Domain) error { return unlessStopped(c.DomainShutdown(d.Handle)) }

// RemoveDomain powers a machine off and undefines it. Its volumes stay.
func (c Conn) RemoveDomain(d Domain) error {
	if err := c.PowerOff(d); err != nil {
		return err
	}
	// A user may have saved the machine, or taken snapshots.
	const all = libvirt.DomainUndefineManagedSave | libvirt.DomainUndefineSnapshotsMetadata | libvirt.DomainUndefineCheckpointsMetadata |
		libvirt.DomainUndefineNvram
	return unlessGone(c.DomainUndefineFlags(d.Handle, all))
}
