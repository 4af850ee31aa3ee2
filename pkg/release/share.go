package release

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
)

// programFolders is where a machine has each kind of program.
var programFolders = map[api.Kind]string{api.KindProgram: api.BinDir, api.KindCNI: api.CNIDir}

// Share writes under root, for machines on this host, what each would fetch and unpack. api.ReleaseDir, api.BinDir and
// api.CNIDir must exist there, and be empty. The files may be hard links into the cache, so nothing may write to them.
func (r *Release) Share(ctx context.Context, root string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for _, c := range r.manifest.Components {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return r.shareComponent(c, root)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return r.writeManifest(root + api.ReleaseDir)
}

func (r *Release) shareComponent(c api.Component, root string) error {
	folder, isProgram := programFolders[c.Kind]
	stored, program := filepath.Join(root, api.ReleaseDir, c.File), filepath.Join(root, folder, c.Name)
	// Each build has another agent, so copies of it would fill the cache.
	if c.Name == api.AgentComponent {
		if err := r.exportComponent(c, stored); err != nil {
			return err
		}
		return linkOrCopy(stored, program, 0o755)
	}
	source, err := r.cached(c, c.File, func(path string) error { return r.exportComponent(c, path) })
	if err != nil {
		return err
	}
	if err := linkOrCopy(source, stored, 0o644); err != nil || !isProgram || c.For == api.ForHost {
		return err
	}
	if source, err = r.unpacked(c); err != nil {
		return err
	}
	return linkOrCopy(source, program, 0o755)
}

// linkOrCopy copies where a link cannot cross from one mount to another. Btrfs and XFS make that copy a clone.
func linkOrCopy(from, to string, mode os.FileMode) error {
	if os.Link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return writeFile(to, source, mode)
}
