package container

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADamagedImageIsBuiltAgain(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("building an image needs root")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	log, logged := test.NewNullLogger()
	image := Image{Name: "tiny", Files: fstest.MapFS{"tiny/build.sh": {Data: []byte(`mkdir "$1"; printf whole >"$1/init"`)}}}
	build := func() string {
		path, err := image.Build(t.Context(), log)
		require.NoError(t, err)
		content, err := os.ReadFile(filepath.Join(path, "init"))
		require.NoError(t, err)
		assert.Equal(t, "whole", string(content))
		return path
	}

	first := build()
	assert.Equal(t, first, build())
	require.NoError(t, os.Truncate(filepath.Join(first, "init"), 2))
	logged.Reset()
	second := build()
	assert.Contains(t, logged.Entries[0].Message, "is damaged")
	assert.DirExists(t, first, "a cluster may run from it")

	logged.Reset()
	assert.Equal(t, second, build())
	assert.Empty(t, logged.Entries)
}
