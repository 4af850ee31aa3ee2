package release

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"github.com/installer/installer/internal/inventory"
	"github.com/installer/installer/pkg/api"
)

// Tool returns the path of a program for the host, which it unpacks into the
// cache the first time.
func (r *Release) Tool(name string) (string, error) {
	c, err := r.component(name)
	if err != nil {
		return "", err
	}
	if c.For != api.ForHost {
		return "", fmt.Errorf("release component %s runs on %s, not on this host", name, c.For)
	}
	cache, err := cacheDirOrDefault(r.cacheDir)
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "tools", c.SHA256[:16], c.Name)
	if inventory.Matches(path) {
		return path, nil
	}
	if err := r.Unpack(name, path); err != nil {
		return "", fmt.Errorf("unpacking %s: %w", name, err)
	}
	return path, inventory.Record(path)
}

// Unpack writes a compressed program to path, where it appears only if it is whole.
func (r *Release) Unpack(name, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	stored, err := r.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = stored.Close() }()
	program, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer program.Close()
	if err := writeFile(path, program, 0o755); err != nil {
		// The decoder trips over damage before the verifier, whose error has the remedy.
		_, damage := io.Copy(io.Discard, stored)
		return cmp.Or(damage, err)
	}
	return nil
}
