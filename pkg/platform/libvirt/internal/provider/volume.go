package provider

import (
	"errors"
	"fmt"
	"os"

	"github.com/digitalocean/go-libvirt"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"libvirt.org/go/libvirtxml"

	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// volume is an uploaded file, or a thin overlay on one. Once it is complete it is never made again: it may hold a machine's data.
type volume struct {
	Name    string  `tfsdk:"name"`
	Pool    string  `tfsdk:"pool"`
	Source  *string `tfsdk:"source"`
	Base    *string `tfsdk:"base"`
	SizeGiB *uint64 `tfsdk:"size_gib"`
}

func (volume) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name":     identifier("The volume's name."),
		"pool":     identifier("The name of its pool."),
		"source":   schema.StringAttribute{Optional: true, Description: "The file to upload. It is read only if the volume is missing."},
		"base":     schema.StringAttribute{Optional: true, Description: "The volume of the same pool on which this is an overlay."},
		"size_gib": schema.Int64Attribute{Optional: true, Description: "The size of an overlay when it is made."},
	}
}

func (v volume) Read(s session) (*volume, error) {
	p, err := s.pool(v.Pool)
	if err != nil || !p.Active {
		return nil, err
	}
	if complete, err := s.HasComplete(p, v.Name); !complete {
		return nil, err
	}
	return &v, nil
}

func (v volume) Ensure(s session) error {
	p, err := s.pool(v.Pool)
	if err != nil {
		return err
	}
	if complete, err := s.HasComplete(p, v.Name); complete || err != nil {
		return err
	}
	if err := v.Remove(s); err != nil {
		return err
	}
	switch {
	case v.Source != nil:
		return v.upload(s, p)
	case v.Base != nil && v.SizeGiB != nil:
		return v.overlay(s, p)
	}
	return errors.New("a volume needs a source, or a base and a size")
}

func (v volume) upload(s session, p daemon.Pool) error {
	file, err := os.Open(*v.Source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := uint64(info.Size())
	unfinished, err := s.createVolume(p, daemon.Unfinished(v.Name), "raw", 0, nil)
	if err != nil {
		return err
	}
	made, err := s.createVolume(p, v.Name, "raw", size, nil)
	if err != nil {
		return err
	}
	if err := s.StorageVolUpload(made, file, 0, size, 0); err != nil {
		return err
	}
	return s.RemoveVolume(unfinished)
}

func (v volume) overlay(s session, p daemon.Pool) error {
	// Only now does libvirt see in which format the base was uploaded.
	if err := s.StoragePoolRefresh(p.Handle, 0); err != nil {
		return err
	}
	base, err := s.Volume(p, *v.Base)
	if err != nil {
		return err
	}
	size := *v.SizeGiB << 30
	if size < base.Capacity.Value {
		return fmt.Errorf("a disk of %d GiB cannot hold the operating system's image of %.1f GiB; raise diskGiB", *v.SizeGiB, float64(base.Capacity.Value)/(1<<30))
	}
	_, err = s.createVolume(p, v.Name, "qcow2", size, &libvirtxml.StorageVolumeBackingStore{Path: base.Target.Path, Format: base.Target.Format})
	return err
}

func (s session) createVolume(p daemon.Pool, name, format string, size uint64, base *libvirtxml.StorageVolumeBackingStore) (libvirt.StorageVol, error) {
	target := &libvirtxml.StorageVolumeTarget{
		Format:      &libvirtxml.StorageVolumeTargetFormat{Type: format},
		Permissions: &libvirtxml.StorageVolumeTargetPermissions{Mode: "0600"},
	}
	if format == "qcow2" {
		target.Compat = "1.1"
	}
	definition, err := (&libvirtxml.StorageVolume{
		Name: name, Target: target, BackingStore: base,
		Capacity:   &libvirtxml.StorageVolumeSize{Value: size},
		Allocation: &libvirtxml.StorageVolumeSize{},
	}).Marshal()
	if err != nil {
		return libvirt.StorageVol{}, err
	}
	return s.StorageVolCreateXML(p.Handle, definition, 0)
}

func (v volume) Remove(s session) error {
	p, err := s.pool(v.Pool)
	if err != nil {
		return err
	}
	for _, name := range []string{v.Name, daemon.Unfinished(v.Name)} {
		if err := s.RemoveVolume(libvirt.StorageVol{Pool: p.Handle.Name, Name: name, Key: name}); err != nil {
			return err
		}
	}
	return nil
}
