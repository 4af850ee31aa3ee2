package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
)

const (
	// imagesFolder keeps the loaded archives for later nodes, as <time>-<digest of the images' names>.tar.
	imagesFolder = "images"
	// loadedFile, in a machine's folder, has the name of the newest archive that it has taken.
	loadedFile = "loaded"
	// containerdTimeout is for a node that is booting.
	containerdTimeout = 2 * time.Minute
)

// LoadImage implements platform.ImageLoader.
func (p *Platform) LoadImage(ctx context.Context, metadata api.Metadata, archive string) error {
	c, err := openCluster(metadata)
	if err != nil {
		return err
	}
	if nodes, err := c.nodes(); err != nil {
		return err
	} else if len(nodes) == 0 {
		return fmt.Errorf("cluster %s has no nodes on this host: run `create cluster` first", c.infraID)
	}
	kept, names, err := c.keepArchive(archive)
	if err != nil {
		return err
	}
	stopped, err := c.importArchives(ctx)
	if err != nil {
		return fmt.Errorf("loading %s: %w", archive, err)
	}
	_, digest, _ := strings.Cut(filepath.Base(kept), "-")
	replaced, _ := filepath.Glob(c.path(imagesFolder, "*-"+digest)) // the pattern is valid
	for _, old := range replaced {
		if old < kept && names != "" {
			err = errors.Join(err, os.Remove(old))
		}
	}
	p.log.Infof("Loaded %s", cmp.Or(names, "an image that has no name"))
	if stopped != nil {
		p.log.Infof("These nodes are stopped, and get it when they start: %s", strings.Join(stopped, ", "))
	}
	return err
}

func (c cluster) keepArchive(archive string) (kept, names string, err error) {
	from, err := os.Open(archive)
	if err != nil {
		return "", "", err
	}
	defer from.Close()
	if err := os.MkdirAll(c.path(imagesFolder), 0o700); err != nil {
		return "", "", err
	}
	to, err := os.CreateTemp(c.path(imagesFolder), "partial")
	if err != nil {
		return "", "", err
	}
	defer os.Remove(to.Name())
	list, err := copyArchive(to, from)
	if _, isOfDisk := errors.AsType[*fs.PathError](err); err != nil && !isOfDisk {
		err = fmt.Errorf("%s is no OCI or Docker image archive, plain or gzipped, as `docker save` writes it: %w", archive, err)
	}
	if err = errors.Join(err, to.Close()); err != nil {
		return "", "", err
	}
	names = strings.Join(list, ", ")
	kept = c.path(imagesFolder, fmt.Sprintf("%020d-%.8x.tar", time.Now().UnixNano(), sha256.Sum256([]byte(names))))
	return kept, names, os.Rename(to.Name(), kept)
}

// importArchives gives each running node those that it lacks, the oldest first.
func (c cluster) importArchives(ctx context.Context) (stopped []string, err error) {
	archives, _ := filepath.Glob(c.path(imagesFolder, "*.tar")) // the pattern is valid
	nodes, err := c.nodes()
	if err != nil || archives == nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(4)
	for _, node := range nodes {
		if running, err := node.Running(ctx); err != nil || !running {
			stopped = append(stopped, node.Name)
			continue
		}
		group.Go(func() error {
			record := filepath.Join(node.Dir(), loadedFile)
			newest, _ := os.ReadFile(record) // without it, the node takes all
			for _, archive := range archives {
				if archive <= string(newest) {
					continue
				}
				if err := importArchive(ctx, node, archive); err != nil {
					return err
				}
				if err := os.WriteFile(record, []byte(archive), 0o600); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return stopped, group.Wait()
}

func importArchive(ctx context.Context, node container.Machine, archive string) error {
	for start := time.Now(); runIn(ctx, node, "systemctl", "is-active", "containerd") != nil; time.Sleep(200 * time.Millisecond) {
		if ctx.Err() != nil || time.Since(start) > containerdTimeout {
			return fmt.Errorf("containerd does not run on %s", node.Name)
		}
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	load := node.Command(ctx, "ctr", "--namespace", "k8s.io", "images", "import", "-")
	load.Stdin = file
	if output, err := load.CombinedOutput(); err != nil {
		// Or every later load and node would fail on it.
		if ctx.Err() == nil {
			_ = os.Remove(archive) // another node may have been first
		}
		return fmt.Errorf("%s did not take an archive, which is dropped: %w: %s", node.Name, err, output)
	}
	return nil
}

// catchUp gives the loaded images to nodes that are new or were stopped.
func (p *Platform) catchUp(ctx context.Context, c cluster) {
	if _, err := c.importArchives(ctx); err != nil && ctx.Err() == nil {
		p.log.Warnf("A node lacks the images of `load image`: %v", err)
	}
}
