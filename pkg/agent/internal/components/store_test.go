package components

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestInstall(t *testing.T) {
	whole := zstd.EncodeTo(nil, []byte("the program"))
	kubelet := api.Component{Name: "kubelet", Kind: api.KindProgram, File: "kubelet.zst", Size: int64(len(whole)), SHA256: fmt.Sprintf("%x", sha256.Sum256(whole))}

	for _, c := range []struct {
		name      string
		downloads [][]byte // the last one repeats
		installed bool
	}{
		{"at once", [][]byte{whole}, true},
		{"after a cut download", [][]byte{whole[:5], whole}, true},
		{"never with another digest", [][]byte{zstd.EncodeTo(nil, []byte("the impostor"))}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				log, _ := test.NewNullLogger()
				bin, calls := t.TempDir(), 0
				store := Store{Log: log, Dir: t.TempDir(), Folders: map[api.Kind]string{api.KindProgram: bin}}
				store.Download = func(context.Context, api.Component) (io.ReadCloser, error) {
					calls++
					return io.NopCloser(bytes.NewReader(c.downloads[min(calls, len(c.downloads))-1])), nil
				}
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()

				err := store.Install(ctx, []api.Component{kubelet})
				if !c.installed {
					assert.ErrorContains(t, err, "kubelet has digest")
					assert.NoFileExists(t, filepath.Join(bin, "kubelet"))
					return
				}
				require.NoError(t, err)
				content, err := os.ReadFile(filepath.Join(bin, "kubelet"))
				require.NoError(t, err)
				assert.Equal(t, "the program", string(content))
				require.NoError(t, store.Install(ctx, []api.Component{kubelet}))
				assert.Equal(t, len(c.downloads), calls, "a second boot fetches nothing")
			})
		})
	}
}
