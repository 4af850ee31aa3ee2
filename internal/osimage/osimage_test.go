package osimage

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

func TestOpen(t *testing.T) {
	const qcow2 = "QFI\xfb and a disk"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, qcow2)
	require.NoError(t, w.Close())
	var xzed bytes.Buffer
	x, err := xz.NewWriter(&xzed)
	require.NoError(t, err)
	fmt.Fprint(x, qcow2)
	require.NoError(t, x.Close())
	z, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	dir := t.TempDir()
	for name, content := range map[string]string{
		"raw": "a disk", "qcow2": qcow2, "gz": zipped.String(), "xz": xzed.String(), "zst": string(z.EncodeAll([]byte(qcow2), nil)), "empty": "",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	closed := httptest.NewServer(nil)
	closed.Close()

	read := func(source string) string {
		image, err := Open(t.Context(), source, dir)
		if err != nil {
			return err.Error()
		}
		defer image.Close()
		content, err := io.ReadAll(image)
		if err != nil {
			return err.Error()
		}
		return image.Format + " " + string(content)
	}
	for source, want := range map[string]string{
		"./raw":                        "raw a disk",
		dir + "/qcow2":                 "qcow2 " + qcow2,
		"file://" + dir + "/gz":        "qcow2 " + qcow2,
		"./xz":                         "qcow2 " + qcow2,
		"./zst":                        "qcow2 " + qcow2,
		"./empty":                      "the image is empty",
		server.URL + "/gz?sha256=00":   "but its URL says 00",
		server.URL + "/no?key=hunter2": "404 Not Found",
		closed.URL + "/gz?key=hunter2": "connection refused",
		fmt.Sprintf("%s/gz?sha256=%x", server.URL, sha256.Sum256([]byte(qcow2))): "qcow2 " + qcow2,
	} {
		assert.True(t, IsSource(source), source)
		got := read(source)
		assert.Contains(t, got, want, source)
		assert.NotContains(t, got, "hunter2")
	}
	assert.False(t, IsSource("linux/flatcar"))
}
