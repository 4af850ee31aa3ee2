package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
)

// shareRelease puts the release in the machines' layer, as each would have fetched and unpacked it for itself.
// They then skip that work, and share one copy of each program in memory.
func shareRelease(ctx context.Context, r *release.Release, layer string) error {
	if exists(layer) {
		return nil
	}
	work := layer + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	for _, folder := range []string{api.BinDir, api.ReleaseDir} {
		if err := makeFolder(work, folder); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	group.Go(func() error { return r.Export(ctx, work+api.ReleaseDir) })
	for _, c := range r.Manifest().For(api.ForNodes, api.ForMasters) {
		if c.Kind == api.KindProgram && c.Name != api.AgentComponent {
			group.Go(func() error { return r.Unpack(c.Name, filepath.Join(work, api.BinDir, c.Name)) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := os.Link(filepath.Join(work, api.ReleaseDir, api.AgentComponent), filepath.Join(work, api.BinDir, api.AgentComponent)); err != nil {
		return err
	}
	return os.Rename(work, layer)
}

// makeFolder makes a machine's folder in root, open to its users whatever the installer's umask.
func makeFolder(root, folder string) error {
	err := os.MkdirAll(root+folder, 0o755)
	for ; folder != "/"; folder = filepath.Dir(folder) {
		err = errors.Join(err, os.Chmod(root+folder, 0o755))
	}
	return err
}
