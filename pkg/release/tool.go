package release

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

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
	if recorded, err := os.ReadFile(path + sizeSuffix); err == nil && string(recorded) == sizeOf(path) {
		return path, nil
	}
	if err := r.Unpack(name, path); err != nil {
		return "", fmt.Errorf("unpacking %s: %w", name, err)
	}
	return path, writeFile(path+sizeSuffix, strings.NewReader(sizeOf(path)), 0o644)
}

// sizeSuffix ends the name of the record by which a tool that was cut short is known.
const sizeSuffix = ".size"

func sizeOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "missing"
	}
	return strconv.FormatInt(info.Size(), 10)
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
