// Package cache shows and frees the cache of components, tools and images.
package cache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/gofrs/flock"

	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

// cached is a file or folder in one of the cache's folders.
type cached struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// InUse is set on what a cluster on this host runs from.
	InUse bool `json:"inUse"`
}

// List prints what the cache holds.
func List(env *command.Env, w io.Writer, format output.Format) error {
	entries, _, err := readCache(env)
	if err != nil {
		return err
	}
	if format != "" {
		return output.Encode(w, format, append([]cached{}, entries...))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	var total int64
	for _, entry := range entries {
		// The records beside the entries would only hide them.
		if total += entry.Bytes; entry.Bytes >= 1<<16 {
			fmt.Fprintf(table, "%s\t%s%s\n", mebibytes(entry.Bytes), entry.Path, map[bool]string{true: " (in use)"}[entry.InUse])
		}
	}
	fmt.Fprintf(table, "%s\tin all\n", mebibytes(total))
	return table.Flush()
}

// Prune deletes all that no cluster runs from. All of it can be made again, with a network.
func Prune(env *command.Env) error {
	entries, locks, err := readCache(env)
	if err != nil {
		return err
	}
	for _, name := range locks {
		lock := flock.New(name)
		defer lock.Close()
		if free, err := lock.TryLock(); err != nil {
			return err
		} else if !free {
			return fmt.Errorf("another installer is filling %s; wait for it to end", filepath.Dir(name))
		}
	}
	var freed int64
	for _, entry := range entries {
		if entry.InUse {
			env.Log.Infof("Keeping %s, which a cluster runs from", entry.Path)
			continue
		}
		// First out of sight, since half an image would pass for a whole one.
		doomed := entry.Path + ".pruned"
		if err := os.Rename(entry.Path, doomed); err != nil {
			return err
		}
		if err := os.RemoveAll(doomed); err != nil {
			return err
		}
		freed += entry.Bytes
	}
	env.Log.Infof("Freed %s", mebibytes(freed))
	return nil
}

func readCache(env *command.Env) (entries []cached, locks []string, err error) {
	dir, err := release.CacheDir()
	if err != nil {
		return nil, nil, err
	}
	var used []string
	for _, p := range env.Platforms {
		if user, ok := p.(platform.CacheUser); ok {
			paths, err := user.CacheInUse()
			if err != nil {
				return nil, nil, err
			}
			used = append(used, paths...)
		}
	}
	names, err := fs.Glob(os.DirFS(dir), "*/*")
	for _, name := range names {
		path := filepath.Join(dir, name)
		if strings.HasSuffix(name, "lock") {
			locks = append(locks, path)
			continue
		}
		size, sizeErr := sizeOf(path)
		entries, err = append(entries, cached{path, size, slices.ContainsFunc(used, sameAs(path))}), errors.Join(err, sizeErr)
	}
	return entries, locks, err
}

func sameAs(path string) func(string) bool {
	own, _ := os.Stat(path) // what is missing is the same as nothing
	return func(other string) bool {
		theirs, _ := os.Stat(other)
		return os.SameFile(own, theirs)
	}
}

func sizeOf(path string) (size int64, err error) {
	err = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}

func mebibytes(n int64) string { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }
