package release

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
)

// Export writes a release folder, which is a valid Options.Override. It skips
// files that are already right, and writes the manifest last.
func (r *Release) Export(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("exporting the release: %w", err)
	}
	if err := r.removeTemporaries(dir); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range r.manifest.Components {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return r.exportComponent(c, filepath.Join(dir, c.File))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return r.writeManifest(dir)
}

func (r *Release) writeManifest(dir string) error {
	manifest, err := json.MarshalIndent(r.manifest, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, ManifestFile), bytes.NewReader(append(manifest, '\n')), 0o644)
}

// removeTemporaries removes what an export that was killed had begun to write: a dot, a file's name and a number.
func (r *Release) removeTemporaries(dir string) error {
	names := []string{regexp.QuoteMeta(ManifestFile)}
	for _, c := range r.manifest.Components {
		names = append(names, regexp.QuoteMeta(c.File))
	}
	temporary := regexp.MustCompile(`^\.(` + strings.Join(names, "|") + `)\d+$`)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if temporary.MatchString(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func (r *Release) exportComponent(c api.Component, path string) error {
	if holds(path, c) {
		return nil
	}
	stored, err := r.Open(c.Name)
	if err != nil {
		return err
	}
	defer func() { _ = stored.Close() }()
	mode := fs.FileMode(0o644)
	if c.Name == api.AgentComponent {
		mode = 0o755
	}
	return writeFile(path, stored, mode)
}

// holds reports whether the file at path is the component's stored file.
func holds(path string, c api.Component) bool {
	file, err := input.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(io.Discard, newVerifier(file, c, func(_ api.Component, err error) error { return err }))
	return err == nil
}

// writeFile replaces path only if content can be read to its end.
func writeFile(path string, content io.Reader, mode fs.FileMode) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
