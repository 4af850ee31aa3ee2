package osimage

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFetch(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	log, _ := test.NewNullLogger()
	const disk = "a whole disk"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, disk)
	require.NoError(t, w.Close())

	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n := requests.Add(1); {
		case r.URL.Path == "/disk.gz":
			_, _ = w.Write(zipped.Bytes())
		case n == 1:
			w.Header().Set("Content-Length", fmt.Sprint(len(disk)))
			fmt.Fprint(w, disk[:3])
		default:
			fmt.Fprint(w, disk)
		}
	}))
	defer server.Close()
	content := func(path string, err error) string {
		require.NoError(t, err)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(data)
	}

	_, err := Fetch(t.Context(), log, server.URL+"/disk", "")
	require.ErrorContains(t, err, "unexpected EOF")
	for range 2 {
		assert.Equal(t, disk, content(Fetch(t.Context(), log, server.URL+"/disk", "")))
	}
	assert.EqualValues(t, 2, requests.Load(), "one cut download, one whole, and then the cache")

	cached, err := Fetch(t.Context(), log, server.URL+"/disk", "")
	require.NoError(t, err)
	require.NoError(t, os.Truncate(cached, 3))
	assert.Equal(t, disk, content(Fetch(t.Context(), log, server.URL+"/disk", "")), "one that was cut short is fetched again")

	for range 2 {
		_, err = Fetch(t.Context(), log, server.URL+"/disk.gz?sha256=00", "")
		require.ErrorContains(t, err, "but its URL says 00")
	}
	assert.Equal(t, disk, content(Fetch(t.Context(), log, fmt.Sprintf("%s/disk.gz?sha256=%x", server.URL, sha256.Sum256([]byte(disk))), "")))
	assert.Equal(t, disk, content(Fetch(t.Context(), log, server.URL+"/disk.gz", "")))
	assert.Equal(t, zipped.String(), content(FetchVerbatim(t.Context(), log, server.URL+"/disk.gz", "")))

	dir := t.TempDir()
	for _, version := range []string{"old", "replaced"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "disk"), []byte(version), 0o600))
		assert.Equal(t, version, content(Fetch(t.Context(), log, "disk", dir)))
	}
}
