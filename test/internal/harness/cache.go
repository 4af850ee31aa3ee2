package harness

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/release"
)

// OwnCache makes a cache in dir that has no unpacked programs, and returns the setting that makes an installer use it.
func OwnCache(t testing.TB, dir string) string {
	t.Helper()
	usual, err := release.CacheDir()
	require.NoError(t, err)
	Shell(`mkdir -p "$2/openshift-install" && ln -s "$1/node-images" "$1/release" "$2/openshift-install"`, usual, dir).OK(t)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return "XDG_CACHE_HOME=" + dir
}
