package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// HasDisk is false for a machine that has never been started, or whose deletion has begun.
func (m Machine) HasDisk() bool { return exists(m.path("upper")) }

// Created is zero if the file system keeps no such time.
func (m Machine) Created() time.Time {
	var stat unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, m.Dir(), 0, unix.STATX_BTIME, &stat); err != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}

// ReadFile reads a file that was written to the machine's own disk, whether or not the machine runs.
func (m Machine) ReadFile(path string) ([]byte, error) {
	root, err := os.OpenRoot(m.path("upper"))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile("." + path)
}

// Layer is a folder that the machine sees on top of the image, if it exists. It must not change while the machine runs.
func (m Machine) Layer() string {
	if name, err := os.Readlink(m.path("layer")); err == nil {
		return m.group.path(filepath.Base(name))
	}
	return m.group.Layer()
}

// SetLayer gives the machine another folder of its group as its layer. It stops the machine if that runs.
func (m Machine) SetLayer(ctx context.Context, layer string) error {
	if err := os.MkdirAll(m.Dir(), 0o755); err != nil {
		return err
	}
	hold, err := m.hold()
	if err != nil {
		return err
	}
	defer hold.Close()
	if err := m.stop(ctx, hold); err != nil {
		return err
	}
	if err := m.unmountRoot(); err != nil {
		return err
	}
	return renameio.Symlink(filepath.Join("../..", filepath.Base(layer)), m.path("layer"))
}

func (m Machine) mountRoot() error {
	for _, name := range []string{"rootfs", "upper", "work", "containerd", "kubelet"} {
		if err := os.MkdirAll(m.path(name), 0o755); err != nil {
			return err
		}
	}
	if mounted, err := mountinfo.Mounted(m.path("rootfs")); err != nil || mounted {
		return err
	}
	// The machine's / takes this folder's mode, whatever the installer's umask.
	if err := os.Chmod(m.path("upper"), 0o755); err != nil {
		return err
	}
	// The image is named through a link, since the cache's path may hold a comma or a colon.
	lower := m.group.path("image")
	if layer := m.Layer(); exists(layer) {
		lower = layer + ":" + lower
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", lower, m.path("upper"), m.path("work"))
	if err := unix.Mount("overlay", m.path("rootfs"), "overlay", 0, options); err != nil {
		return fmt.Errorf("mounting an overlay on %s: %w", m.path("rootfs"), err)
	}
	return nil
}

func (m Machine) unmountRoot() error {
	// EINVAL: it is not mounted.
	if err := unix.Unmount(m.path("rootfs"), unix.MNT_DETACH); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("unmounting %s: %w", m.path("rootfs"), err)
	}
	return nil
}
