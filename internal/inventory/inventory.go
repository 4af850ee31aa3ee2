// Package inventory finds out whether a cache entry has lost a file or been cut short.
// For images and tools it goes by names and sizes, as reading an image's content would slow every install.
package inventory

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const recordName = ".inventory"

// Record notes what the file or folder at path holds. A folder carries its record inside, and so can be renamed.
func Record(path string) error {
	record, digest, err := describe(path)
	if err != nil {
		return err
	}
	return renameio.WriteFile(record, []byte(digest), 0o644, renameio.WithTempDir(filepath.Dir(record)))
}

// Matches tells whether path is as Record found it.
func Matches(path string) bool {
	record, digest, err := describe(path)
	recorded, readErr := os.ReadFile(record)
	return err == nil && readErr == nil && string(recorded) == digest
}

func describe(path string) (record, digest string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", "", err
	}
	if !info.IsDir() {
		return path + recordName, fmt.Sprint(info.Size()), nil
	}
	hash := sha256.New()
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == recordName {
			return err
		}
		fmt.Fprintf(hash, "%q %s\n", name, entry.Type())
		if !entry.Type().IsRegular() {
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(hash, info.Size())
		}
		return err
	})
	return filepath.Join(path, recordName), fmt.Sprintf("%x", hash.Sum(nil)), err
}
