package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// LoadImage imports an OCI or Docker image archive into every node. The archive may be gzipped, and "-" is standard input.
func (i *Installer) LoadImage(ctx context.Context, archive string) error {
	const instead = "push the image to a registry that the nodes can reach"
	if archive == "-" {
		archive = os.Stdin.Name()
	}
	archive, err := filepath.Abs(archive)
	if err != nil {
		return err
	}
	if info, err := os.Stat(archive); err != nil || info.IsDir() {
		return fmt.Errorf("%s is no file; give an image archive, as `docker save -o FILE IMAGE` writes it", archive)
	}
	t, err := workdir.ReadTarget(i.env)
	if err != nil {
		return err
	}
	provisioner, err := workdir.ProvisionerOf(i.env, t, instead)
	if err != nil {
		return err
	}
	loader, ok := provisioner.(platform.ImageLoader)
	if !ok {
		return fmt.Errorf("platform %s cannot load images; %s", t.Platform, instead)
	}
	return loader.LoadImage(ctx, t.Metadata, archive)
}
