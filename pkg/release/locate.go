package release

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release/internal/assemble"
)

const (
	overrideVariable = "OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE"
	overrideRemedy   = "set " + overrideVariable + " to the path of an intact release archive or folder, or unset it"
	packedRemedy     = "download or build the installer again"
)

func openOverride(o Options) (*Release, error) {
	info, err := os.Stat(o.Override)
	switch {
	case err != nil && looksRemote(o.Override):
		// The value is left out because it may hold credentials.
		return nil, errors.New("the release override is an image reference or a URL, " +
			"but this installer installs upstream Kubernetes and takes no release images; " + overrideRemedy)
	case err != nil:
		return nil, fmt.Errorf("reading the release override: %w; %s", err, overrideRemedy)
	case info.IsDir():
		root, err := filepath.Abs(o.Override)
		if err != nil {
			return nil, err
		}
		return bundle{files: os.DirFS(root), path: o.Override, remedy: overrideRemedy}.release(o)
	}
	archive, err := zip.OpenReader(o.Override)
	if err != nil {
		return nil, fmt.Errorf("%s is not a release archive: %w; %s", o.Override, err, overrideRemedy)
	}
	return bundle{files: archive, closer: archive, path: o.Override, remedy: overrideRemedy}.release(o)
}

// looksRemote is true of a name with a tag, digest or scheme, or that starts
// with a host name.
func looksRemote(name string) bool {
	host, _, nested := strings.Cut(name, "/")
	return strings.ContainsAny(name, ":@") || nested && strings.Index(host, ".") > 0
}

// openBundle opens the override, or else what the executable carries.
func openBundle(o Options) (*Release, error) {
	if o.Override != "" {
		return openOverride(o)
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding the installer's own file: %w", err)
	}
	return openPacked(executable, o)
}

// openUnpacked takes the agent from beside the executable, and all else from the cache.
func openUnpacked(ctx context.Context, o Options) (*Release, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	o.Agent = cmp.Or(o.Agent, filepath.Join(filepath.Dir(executable), api.AgentComponent))
	minor, err := lock.Embedded().Minor(cmp.Or(o.Minor, lock.Embedded().Default))
	if err != nil {
		return nil, err
	}
	r, err := openCache(ctx, o, o.pins(minor))
	if err == nil {
		r.manifest.Version = minor.Kubernetes()
	}
	return r, err
}

// openPacked fails with zip.ErrFormat for an installer that carries nothing.
func openPacked(executable string, o Options) (*Release, error) {
	archive, err := zip.OpenReader(executable)
	if err != nil {
		return nil, fmt.Errorf("reading the release in %s: %w; %s", executable, err, packedRemedy)
	}
	return bundle{files: archive, closer: archive, path: executable, remedy: packedRemedy}.release(o)
}

func openCache(ctx context.Context, o Options, pins []lock.Pin) (*Release, error) {
	dir, err := cacheDirOrDefault(o.CacheDir)
	if err != nil {
		return nil, err
	}
	if o.Log == nil {
		silent := logrus.New()
		silent.SetOutput(io.Discard)
		o.Log = silent
	}
	cache, err := assemble.Open(ctx, o.Log, filepath.Join(dir, "release"), pins, o.Agent)
	if err != nil {
		return nil, err
	}
	return &Release{manifest: cache.Manifest(), store: cache, cacheDir: dir}, nil
}

// bundle is a store that holds a manifest beside the files: a folder or an archive.
type bundle struct {
	files  fs.FS
	closer io.Closer // nil for a folder
	path   string
	remedy string
}

func (b bundle) release(o Options) (*Release, error) {
	manifest, err := readManifest(b.files)
	if err != nil {
		_ = b.Close()
		return nil, fmt.Errorf("%s holds no usable release: %w; %s", b.path, err, b.remedy)
	}
	return &Release{manifest: manifest, store: b, cacheDir: o.CacheDir}, nil
}

func (b bundle) Open(c api.Component) (io.ReadCloser, error) {
	return b.files.Open(c.File)
}

func (b bundle) Reject(api.Component) string {
	return "it came from " + b.path + ": " + b.remedy
}

func (b bundle) Close() error {
	if b.closer == nil {
		return nil
	}
	return b.closer.Close()
}
