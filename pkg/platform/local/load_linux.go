package local

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
)

// LoadImage implements platform.ImageLoader.
func (p *Platform) LoadImage(ctx context.Context, metadata api.Metadata, archive string) error {
	c, err := openCluster(metadata)
	if err != nil {
		return err
	}
	nodes, err := c.nodes()
	if err != nil {
		return err
	}
	if len(nodes) == 0 {
		return fmt.Errorf("cluster %s has no nodes on this host: run `create cluster` first", c.infraID)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, node := range nodes {
		group.Go(func() error {
			file, err := os.Open(archive)
			if err != nil {
				return err
			}
			defer file.Close()
			load := node.Command(ctx, "ctr", "--namespace", "k8s.io", "images", "import", "-")
			load.Stdin = file
			if output, err := load.CombinedOutput(); err != nil {
				return fmt.Errorf("%s did not take %s, which must be an uncompressed OCI or Docker image archive: %w: %s", node.Name, archive, err, output)
			}
			p.log.Infof("Loaded the image on %s", node.Name)
			return nil
		})
	}
	return group.Wait()
}
