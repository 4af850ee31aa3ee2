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
	return r.unpacked(c)
}

func (r *Release) unpacked(c api.Component) (string, error) {
	return r.cached(c, c.Name, func(path string) error { return r.Unpack(c.Name, path) })
}

// cached returns the path in the cache of a file that is made from a component. It calls write if the file is missing or damaged.
func (r *Release) cached(c api.Component, name string, write func(path string) error) (string, error) {
	cache, err := cacheDirOrDefault(r.cacheDir)
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "tools", c.SHA256[:16], name)
	matches, record := inventory.ContentMatches, inventory.RecordContent
	// A provider can have 1 GB, and unlike a machine's program it does not stay in a cluster.
	if c.For == api.ForHost {
		matches, record = inventory.Matches, inventory.Record
	}
	if matches(path) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if err := write(path); err != nil {
		return "", fmt.Errorf("unpacking %s: %w", c.Name, err)
	}
	return path, record(path)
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
