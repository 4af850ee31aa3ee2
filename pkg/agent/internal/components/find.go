package components

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/installer/installer/pkg/api"
)

// manifestFile describes the files that a machine came with. fetch-agent.sh removes it before it replaces one.
const manifestFile = "release.json"

func (s Store) byDigest(c api.Component) string {
	return filepath.Join(s.Dir, "sha256", filepath.Base(c.SHA256))
}

func (s Store) byName(c api.Component) string { return filepath.Join(s.Dir, filepath.Base(c.File)) }

// Find returns the stored file with a component's digest. What the agent fetches is stored by digest. What a
// machine came with is stored by name, and may be of another release.
func (s Store) Find(c api.Component) (string, bool) {
	if info, err := os.Stat(s.byDigest(c)); err == nil && !info.IsDir() {
		return s.byDigest(c), true
	} else if s.hasByName(c) {
		return s.byName(c), true
	}
	return s.byDigest(c), false
}

// Missing returns the components that the store lacks.
func (s Store) Missing(components []api.Component) []api.Component {
	return slices.DeleteFunc(slices.Clone(components), func(c api.Component) bool {
		_, ok := s.Find(c)
		return ok
	})
}

func (s Store) hasByName(c api.Component) bool {
	info, err := os.Stat(s.byName(c))
	if err != nil || c.Size > 0 && c.Size != info.Size() {
		return false
	}
	var shipped api.Release
	if text, err := os.ReadFile(filepath.Join(s.Dir, manifestFile)); err == nil && json.Unmarshal(text, &shipped) == nil {
		for _, listed := range shipped.Components {
			if listed.File == c.File && listed.Size == info.Size() {
				return listed.SHA256 == c.SHA256
			}
		}
	}
	return digestOf(fileVersion{s.byName(c), info.Size(), info.ModTime().UnixNano()}) == c.SHA256
}

type fileVersion struct {
	name           string
	size, modified int64
}

// digests spares a config server from reading a file twice for each request.
var digests sync.Map

func digestOf(version fileVersion) string {
	if known, ok := digests.Load(version); ok {
		return known.(string)
	}
	file, err := os.Open(version.name)
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "unreadable"
	}
	digest := hex.EncodeToString(sum.Sum(nil))
	digests.Store(version, digest)
	return digest
}

// Collect removes the stored files of all but the wanted components, and lets kubelet collect their images.
func (s Store) Collect(ctx context.Context, wanted []api.Component) error {
	return errors.Join(s.collectFiles(wanted), unpinOthers(ctx, wanted))
}

func (s Store) collectFiles(wanted []api.Component) error {
	keep := []string{filepath.Join(s.Dir, manifestFile)}
	for _, c := range wanted {
		name, _ := s.Find(c) // one that is on its way is kept too
		keep = append(keep, name)
	}
	var errs []error
	for _, dir := range []string{s.Dir, filepath.Join(s.Dir, "sha256")} {
		found, _ := os.ReadDir(dir) // it may never have been made
		for _, f := range found {
			info, err := f.Info()
			arriving := err != nil || strings.HasPrefix(f.Name(), ".") && time.Since(info.ModTime()) < time.Hour
			if name := filepath.Join(dir, f.Name()); !f.IsDir() && !arriving && !slices.Contains(keep, name) {
				errs = append(errs, os.Remove(name))
			}
		}
	}
	return errors.Join(errs...)
}

// Free is the room, in bytes, for more components.
func (s Store) Free() int64 {
	var stat syscall.Statfs_t
	_ = syscall.Statfs(s.Dir, &stat) // a folder that cannot be read has no room
	return int64(stat.Bavail * uint64(stat.Bsize))
}
