package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// pool is a folder of volumes.
type pool struct {
	Name string `tfsdk:"name"`
}

func (pool) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{"name": identifier("The infra ID.")}
}

func (s session) pool(name string) (daemon.Pool, error) {
	found, err := s.Pool(name)
	if err == nil && (name != s.infraID || !found.Marked()) {
		err = daemon.NotOurs("pool", name)
	}
	return found, err
}

func (p pool) Read(s session) (*pool, error) {
	found, err := s.pool(p.Name)
	if err != nil || !found.Active {
		return nil, err
	}
	// The volumes are read next, and their files may have been deleted.
	return &p, s.StoragePoolRefresh(found.Handle, 0)
}

func (p pool) Ensure(s session) error {
	found, err := s.pool(p.Name)
	if daemon.Gone(err) {
		found, err = s.DefinePool(p.Name)
	}
	if err != nil {
		return err
	}
	return s.StartPool(found)
}

func (p pool) Remove(s session) error {
	found, err := s.pool(p.Name)
	if err != nil {
		return err
	}
	return s.RemovePool(found)
}
