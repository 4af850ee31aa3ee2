package daemon

import (
	"path"

	"github.com/digitalocean/go-libvirt"
	"github.com/google/uuid"
	"libvirt.org/go/libvirtxml"
)

// ImagesFolder holds the pools' folders. SELinux and AppArmor let QEMU use what lies beneath it.
const ImagesFolder = "/var/lib/libvirt/images"

// Pool is a storage pool. A cluster's has the infra ID for its name.
type Pool struct {
	Handle libvirt.StoragePool
	Active bool
}

// Marked reports whether the installer made the pool.
func (p Pool) Marked() bool { return uuid.UUID(p.Handle.UUID) == poolUUID(p.Handle.Name) }

// Pool finds one by name.
func (c Conn) Pool(name string) (Pool, error) {
	handle, err := c.StoragePoolLookupByName(name)
	if err != nil {
		return Pool{}, err
	}
	return c.describePool(handle)
}

// Pools lists everyone's.
func (c Conn) Pools() ([]Pool, error) {
	handles, _, err := c.ConnectListAllStoragePools(1, 0)
	if err != nil {
		return nil, err
	}
	return lookUpAll(handles, c.describePool)
}

func (c Conn) describePool(handle libvirt.StoragePool) (Pool, error) {
	active, err := c.StoragePoolIsActive(handle)
	return Pool{Handle: handle, Active: active == 1}, err
}

// DefinePool defines a cluster's pool.
func (c Conn) DefinePool(infraID string) (Pool, error) {
	text, err := (&libvirtxml.StoragePool{
		Type: "dir", Name: infraID, UUID: poolUUID(infraID).String(),
		Target: &libvirtxml.StoragePoolTarget{Path: path.Join(ImagesFolder, infraID)},
	}).Marshal()
	if err != nil {
		return Pool{}, err
	}
	handle, err := c.StoragePoolDefineXML(text, 0)
	return Pool{Handle: handle}, err
}

// StartPool starts a pool that is stopped, and makes its folder if that is missing.
func (c Conn) StartPool(p Pool) error {
	if p.Active {
		return nil
	}
	return c.StoragePoolCreate(p.Handle, libvirt.StoragePoolCreateWithBuild)
}

// Volumes lists what a running pool's folder holds now.
func (c Conn) Volumes(p Pool) ([]libvirt.StorageVol, error) {
	if err := c.StoragePoolRefresh(p.Handle, 0); err != nil {
		return nil, err
	}
	volumes, _, err := c.StoragePoolListAllVolumes(p.Handle, 1, 0)
	return volumes, err
}

// RemoveVolume deletes a volume's file.
func (c Conn) RemoveVolume(v libvirt.StorageVol) error {
	return unlessGone(c.StorageVolDelete(v, libvirt.StorageVolDeleteNormal))
}

// RemovePool removes an empty pool and its folder.
func (c Conn) RemovePool(p Pool) error {
	if err := unlessStopped(c.StoragePoolDestroy(p.Handle)); err != nil {
		return err
	}
	if err := unlessGone(c.StoragePoolDelete(p.Handle, libvirt.StoragePoolDeleteNormal)); err != nil {
		return err
	}
	return unlessGone(c.StoragePoolUndefine(p.Handle))
}

// Volume is a file in a pool.
type Volume struct {
	libvirtxml.StorageVolume
	Handle libvirt.StorageVol
}

// Volume finds one by name in a running pool.
func (c Conn) Volume(p Pool, name string) (v Volume, err error) {
	if v.Handle, err = c.StorageVolLookupByName(p.Handle, name); err != nil {
		return v, err
	}
	text, err := c.StorageVolGetXMLDesc(v.Handle, 0)
	if err != nil {
		return v, err
	}
	err = v.Unmarshal(text)
	return v, err
}

// Unfinished names the empty volume that exists for as long as another is being filled. Volumes cannot be renamed.
func Unfinished(volume string) string { return volume + ".unfinished" }

// HasComplete reports whether a running pool has a volume whose upload was not cut short.
func (c Conn) HasComplete(p Pool, name string) (bool, error) {
	if _, err := c.StorageVolLookupByName(p.Handle, Unfinished(name)); !Gone(err) {
		return false, err
	}
	_, err := c.StorageVolLookupByName(p.Handle, name)
	return err == nil, unlessGone(err)
}

// HasAll is HasComplete for several volumes, whose files may have been deleted since libvirt last looked.
func (c Conn) HasAll(p Pool, names []string) (bool, error) {
	if err := c.StoragePoolRefresh(p.Handle, 0); err != nil {
		return false, err
	}
	for _, name := range names {
		if found, err := c.HasComplete(p, name); !found {
			return false, err
		}
	}
	return true, nil
}
