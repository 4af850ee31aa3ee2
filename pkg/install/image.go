package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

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
	loader, metadata, err := platformAs[platform.ImageLoader](i, "load images", instead)
	if err != nil {
		return err
	}
	return loader.LoadImage(ctx, metadata, archive)
}
