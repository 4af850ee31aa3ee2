package install

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

type cacheUser struct {
	platform.Platform
	link string
}

func (c cacheUser) CacheInUse() ([]string, error) { return []string{c.link}, nil }

func TestPruneKeepsWhatAClusterRunsFrom(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir, err := release.CacheDir()
	require.NoError(t, err)
	r := newRigIn(t, dir)
	for _, name := range []string{"release/etcd.zst", "node-images/old/etc/a", "node-images/used/etc/a"} {
		r.write(name, strings.Repeat("x", 1<<20))
	}
	link := filepath.Join(t.TempDir(), "image")
	require.NoError(t, os.Symlink(r.dir.Join("node-images/used"), link))
	i, err := New(Options{Log: NewLog(&r.stderr), Getenv: os.Getenv, Platforms: []platform.Platform{cacheUser{link: link}}})
	require.NoError(t, err)

	var listing bytes.Buffer
	require.NoError(t, i.ListCache(&listing, ""))
	assert.Regexp(t, `(?s)node-images/used \(in use\).*3.0 MiB +in all`, listing.String())

	busy := flock.New(r.dir.Join("release/lock"))
	require.NoError(t, busy.Lock())
	require.ErrorContains(t, i.PruneCache(), "another installer")
	require.NoError(t, busy.Close())
	require.NoError(t, i.PruneCache())
	assert.Equal(t, []string{configFile, "node-images/used/etc/a", "release/lock"}, r.names())
	assert.Contains(t, r.stderr.String(), "Freed 2.0 MiB")
}
