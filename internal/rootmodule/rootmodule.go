// Package rootmodule puts a platform's Terraform root modules together from their folders in data/terraform.
package rootmodule

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// sharedFolder has the files that belong to every root module of a platform.
const sharedFolder = "shared"

// FS returns the files of a module's own folder together with the shared ones. No name may be in both.
func FS(platform fs.FS, module string) fs.FS { return merged{platform, module} }

type merged struct {
	platform fs.FS
	module   string
}

func (m merged) Open(name string) (fs.File, error) {
	file, err := m.platform.Open(path.Join(m.module, name))
	if errors.Is(err, fs.ErrNotExist) {
		return m.platform.Open(path.Join(sharedFolder, name))
	}
	return file, err
}

func (m merged) ReadDir(name string) ([]fs.DirEntry, error) {
	own, ownErr := fs.ReadDir(m.platform, path.Join(m.module, name))
	shared, sharedErr := fs.ReadDir(m.platform, path.Join(sharedFolder, name))
	all := slices.Concat(own, shared)
	slices.SortFunc(all, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return all, errors.Join(ownErr, sharedErr)
}
