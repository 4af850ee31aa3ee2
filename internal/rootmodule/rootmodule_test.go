package rootmodule

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestAModuleHasItsOwnFilesAndTheSharedOnes(t *testing.T) {
	platform := fstest.MapFS{"cluster/network.tf": {}, "bootstrap/machine.tf": {}, "shared/provider.tf": {Data: []byte("shared")}}
	work := t.TempDir()
	require.NoError(t, os.CopyFS(work, FS(platform, "cluster")))

	names, err := fs.Glob(os.DirFS(work), "*")
	require.NoError(t, err)
	require.Equal(t, []string{"network.tf", "provider.tf"}, names)
	text, err := os.ReadFile(filepath.Join(work, "provider.tf"))
	require.NoError(t, err)
	require.Equal(t, "shared", string(text))
}

func TestANameInBothFoldersIsRefused(t *testing.T) {
	platform := fstest.MapFS{"cluster/provider.tf": {}, "shared/provider.tf": {}}
	require.ErrorIs(t, os.CopyFS(t.TempDir(), FS(platform, "cluster")), fs.ErrExist)
}
