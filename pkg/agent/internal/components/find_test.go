package components

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestAMachineThatCameWithAnotherRelease(t *testing.T) {
	version := func(content string) api.Component {
		return api.Component{Name: "kubelet", File: "kubelet", Kind: api.KindProgram, Size: int64(len(content)), SHA256: api.HashToken(content)}
	}
	manifest, err := json.Marshal(api.Release{Components: []api.Component{version("old")}})
	require.NoError(t, err)
	for _, manifest := range [][]byte{nil, manifest} {
		log, _ := test.NewNullLogger()
		store := Store{Log: log, Dir: t.TempDir(), Folders: map[api.Kind]string{api.KindProgram: t.TempDir()}}
		program, _, _ := store.Unpacked(version("old"))
		for name, content := range map[string][]byte{program: []byte("old"), store.byName(version("old")): []byte("old"), filepath.Join(store.Dir, manifestFile): manifest} {
			require.NoError(t, os.WriteFile(name, content, 0o600))
		}
		assert.Equal(t, []api.Component{version("new")}, store.Missing([]api.Component{version("old"), version("new")}))

		store.Download = func(context.Context, api.Component) (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader([]byte("new"))), nil
		}
		require.NoError(t, store.Install(t.Context(), []api.Component{version("new")}))
		content, err := os.ReadFile(program)
		require.NoError(t, err)
		assert.Equal(t, "new", string(content))

		require.NoError(t, store.collectFiles([]api.Component{version("new")}))
		assert.Equal(t, []api.Component{version("old")}, store.Missing([]api.Component{version("old"), version("new")}))
	}
}
