package installconfig

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadFollowsALink(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mon équipe")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "real"), []byte(onLocal), 0o600))
	require.NoError(t, os.Symlink("real", filepath.Join(dir, FileName)))

	data, err := Read(dir)
	require.NoError(t, err)
	assert.Equal(t, onLocal, string(data))
}

func TestReadWithoutAConfig(t *testing.T) {
	_, err := Read(t.TempDir())
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestReadRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		create func(dir string) error
		want   string
	}{
		"the ending .yml": {func(dir string) error { return os.WriteFile(filepath.Join(dir, "install-config.yml"), nil, 0o600) }, "rename it"},
		"a broken link":   {func(dir string) error { return os.Symlink("gone", filepath.Join(dir, FileName)) }, "link to gone"},
		"an endless file": {func(dir string) error { return os.Symlink("/dev/zero", filepath.Join(dir, FileName)) }, "but a device"},
		"a folder":        {func(dir string) error { return os.Mkdir(filepath.Join(dir, FileName), 0o700) }, "but a folder"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, c.create(dir))
			_, err := Read(dir)
			require.ErrorContains(t, err, c.want)
			assert.NotErrorIs(t, err, fs.ErrNotExist)
		})
	}
}
