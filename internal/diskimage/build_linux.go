package diskimage

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/images"
	"github.com/installer/installer/internal/container"
)

var image = container.Image{Name: "disk", Files: images.Disk, Args: []string{KernelArgs}}

// Check says why Build would fail, and builds nothing.
func Check() error {
	dir, err := image.Path()
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if _, err := exec.LookPath("mmdebstrap"); err != nil || os.Geteuid() != 0 {
		return errors.New("the node image is not in the cache, and building it needs root and mmdebstrap; " +
			"run this as root, or name an image in OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE")
	}
	return nil
}

// Build returns the image, and builds it if the cache lacks it.
func Build(ctx context.Context, log logrus.FieldLogger) (Files, error) {
	if err := Check(); err != nil {
		return Files{}, err
	}
	dir, err := image.Build(ctx, log)
	if err != nil {
		return Files{}, err
	}
	return Files{
		Disk:       filepath.Join(dir, "disk.raw"),
		Compressed: filepath.Join(dir, "disk.raw.zst"),
		Kernel:     filepath.Join(dir, "vmlinuz"),
		Initramfs:  filepath.Join(dir, "initramfs.img"),
	}, nil
}
