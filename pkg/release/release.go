// Package release gives the programs and images that a cluster is made of,
// checked against their digests.
package release

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
)

// Options says where Open looks. The zero value is usable.
type Options struct {
	// Log receives the progress of assembly.
	Log logrus.FieldLogger
	// Override is a release archive or folder to use instead of our own: the
	// value of OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE.
	Override string
	// CacheDir defaults to what the function CacheDir returns.
	CacheDir string
	// Agent is the path of cluster-agent, for an installer that carries no
	// release. It defaults to the file beside the executable.
	Agent string
	// Addons are those whose components the release is to have.
	Addons []string
	// Minor is the Kubernetes minor, such as "1.34". The default is DefaultMinor. An Override has its own.
	Minor string
	// Installed is a release that a cluster has. What that has in the same version is not assembled, so the result may lack it.
	Installed api.Release
}

// Release is an open release. It is safe for concurrent use.
type Release struct {
	manifest api.Release
	store    store
	cacheDir string
}

// store is a place that holds the files of a release.
type store interface {
	// Open returns a component's stored file, unchecked.
	Open(api.Component) (io.ReadCloser, error)
	// Reject reports a damaged component, and returns the remedy.
	Reject(api.Component) string
	Close() error
}

// CacheDir returns the folder in which the installer keeps what it can make again.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the cache (%w): set HOME to a folder that you can write to", err)
	}
	return filepath.Join(dir, "openshift-install"), nil
}

// Versions lists the pinned components of the lock file's default minor, without sizes or
// digests. It leaves out cluster-agent, whose version is the installer's.
func Versions() []api.Component {
	minor, _ := lock.Embedded().Minor(lock.Embedded().Default)
	return describe(lock.Embedded().Pins(minor))
}

// DefaultMinor is the Kubernetes minor of the override, or else the one that the executable carries, or else the lock file's.
func DefaultMinor(override string) string {
	if r, err := openBundle(Options{Override: override}); err == nil {
		defer r.Close()
		return versions.MinorOf(r.manifest.Version)
	}
	return lock.Embedded().Default // Open reports what is wrong with a release
}

func describe(pins []lock.Pin) []api.Component {
	var components []api.Component
	for _, pin := range pins {
		components = append(components, pin.Component())
	}
	return components
}

// Open opens the override, else the archive appended to the executable, else
// the cache, into which it first assembles whatever is missing.
func Open(ctx context.Context, o Options) (*Release, error) {
	r, err := openBundle(o)
	if o.Override == "" && errors.Is(err, zip.ErrFormat) {
		return openUnpacked(ctx, o)
	} else if err != nil {
		return nil, err
	}
	if err := r.fit(ctx, o); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Manifest lists the components.
func (r *Release) Manifest() api.Release {
	m := r.manifest
	m.Components = slices.Clone(m.Components)
	return m
}

// Open streams a component's stored bytes. If they do not match the manifest,
// the read that reaches their end fails with an error that names the component.
func (r *Release) Open(name string) (io.ReadCloser, error) {
	c, err := r.component(name)
	if err != nil {
		return nil, err
	}
	file, err := r.store.Open(c)
	if err != nil {
		return nil, r.damaged(c, err)
	}
	return newVerifier(file, c, r.damaged), nil
}

// Close ends the use of the release and of its readers.
func (r *Release) Close() error {
	return r.store.Close()
}

func (r *Release) component(name string) (api.Component, error) {
	c, ok := r.manifest.Component(name)
	if !ok {
		return c, fmt.Errorf("the release has no component %q", name)
	}
	return c, nil
}

func (r *Release) damaged(c api.Component, cause error) error {
	return fmt.Errorf("release component %s is damaged: %w; %s", c.Name, cause, r.store.Reject(c))
}

// cacheDirOrDefault is called late, since a packed installer mostly needs no cache.
func cacheDirOrDefault(dir string) (string, error) {
	if dir == "" {
		return CacheDir()
	}
	return filepath.Abs(dir)
}
