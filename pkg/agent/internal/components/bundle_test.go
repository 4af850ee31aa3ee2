package components

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestFetchBundle(t *testing.T) {
	bundle := func(files fstest.MapFS) []byte {
		var out bytes.Buffer
		archive := tar.NewWriter(&out)
		require.NoError(t, archive.AddFS(files))
		require.NoError(t, archive.Close())
		return out.Bytes()
	}
	etcd := api.Component{Name: "etcd", File: "etcd.zst", Size: 4, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("real")))}
	whole := bundle(fstest.MapFS{"a-stranger": {}, etcd.File: {Data: []byte("real")}})
	downloads := [][]byte{bundle(fstest.MapFS{}), bundle(fstest.MapFS{etcd.File: {Data: []byte("fake")}}), whole[:1026], whole}

	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		log, _ := test.NewNullLogger()
		store := Store{Log: log, Dir: t.TempDir()}
		open := func(context.Context) (io.ReadCloser, error) {
			require.NotEmpty(t, downloads, "a second boot fetches nothing")
			next := downloads[0]
			downloads = downloads[1:]
			return io.NopCloser(bytes.NewReader(next)), nil
		}
		for range 2 {
			require.NoError(t, store.FetchBundle(ctx, []api.Component{etcd}, open))
			require.Empty(t, downloads, "only the whole and true bundle is taken")
		}
		names, err := fs.Glob(os.DirFS(store.Dir), "*/*")
		require.NoError(t, err)
		require.Equal(t, []string{"sha256/" + etcd.SHA256}, names)
	})
}
