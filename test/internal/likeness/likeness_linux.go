// Package likeness builds the node image as a likeness of Flatcar or of Fedora CoreOS, mostly from Debian's packages.
package likeness

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/data/release"
	"github.com/installer/installer/images"
	"github.com/installer/installer/internal/container"
)

// Systems are those that have a likeness.
var Systems = []string{"flatcar", "fcos"}

// Boot is the first process of a likeness.
const Boot = "/usr/lib/likeness/boot"

//go:embed likeness
var own embed.FS

// Build returns the folder of a system's likeness, and builds it if the cache lacks it.
func Build(ctx context.Context, log logrus.FieldLogger, system string) (string, error) {
	files := fstest.MapFS{}
	var err error
	for _, source := range []fs.FS{own, images.Node, release.Modules} {
		err = errors.Join(err, fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (!strings.HasPrefix(path, "modules/") || strings.HasPrefix(path, "modules/containerd/")) {
				files[path] = &fstest.MapFile{}
				files[path].Data, err = fs.ReadFile(source, path)
			}
			return err
		}))
	}
	if err != nil {
		return "", err
	}
	return container.Image{Name: "likeness", Files: files, Args: []string{system}}.Build(ctx, log)
}
