package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

// Clusters implements platform.Finder. A cluster's folder is the first thing that it gets and the last that it loses.
func (*Platform) Clusters(ctx context.Context, at platform.Location) ([]platform.Found, error) {
	if err := checkLocation(at); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(stateRoot)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, nil
	case errors.Is(err, os.ErrPermission):
		return nil, errNotRoot
	}
	var found []platform.Found
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		c := cluster{infraID: entry.Name(), dir: filepath.Join(stateRoot, entry.Name())}
		dir, _ := os.ReadFile(c.path(directoryFile)) // the first release wrote none
		cluster := platform.Found{InfraID: c.infraID, State: c.state(ctx), Dir: string(dir)}
		// The link to the image is made once, at the start.
		if info, err := os.Lstat(c.path("image")); err == nil {
			cluster.Created = info.ModTime()
		}
		found = append(found, cluster)
	}
	return found, err
}

func (c cluster) state(ctx context.Context) string {
	nodes, err := c.nodes()
	running := 0
	for _, node := range nodes {
		if on, _ := node.Running(ctx); on {
			running++
		}
	}
	switch {
	case err != nil:
		return "unknown"
	case len(nodes) == 0:
		return "no nodes"
	case running == 0:
		return "stopped"
	case running < len(nodes):
		return "partly running"
	}
	return "running"
}

// Locate implements platform.Finder.
func (*Platform) Locate(at platform.Location, metadata *api.Metadata) error {
	metadata.Local = &api.LocalMetadata{}
	return checkLocation(at)
}

func checkLocation(at platform.Location) error { return at.Only("local") }

// CacheInUse implements platform.CacheUser. Only root has clusters, and only root's cache has their images.
func (*Platform) CacheInUse() ([]string, error) {
	return filepath.Glob(filepath.Join(stateRoot, "*", "image"))
}
