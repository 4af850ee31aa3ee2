package assemble

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
)

func imageBuiltAt(t *testing.T, when time.Time) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(path, []byte("the program"), 0o600))
	require.NoError(t, os.Chtimes(path, when, when))
	file, err := os.Open(path)
	require.NoError(t, err)
	var archive bytes.Buffer
	require.NoError(t, writeImage(&archive, lock.Pin{Name: "coredns", Version: "1.2.3", Kind: api.KindImage, User: "7:7"}, file, nil))
	require.NoError(t, file.Close())
	return archive.Bytes()
}

func untar(t *testing.T, archive []byte) map[string][]byte {
	t.Helper()
	files, r := map[string][]byte{}, tar.NewReader(bytes.NewReader(archive))
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		files[header.Name], err = io.ReadAll(r)
		require.NoError(t, err)
	}
}

func TestImageIsReproducible(t *testing.T) {
	assert.Equal(t, imageBuiltAt(t, time.Unix(1e9, 0)), imageBuiltAt(t, time.Unix(2e9, 0)))
}

func TestImageLeadsFromItsNameToItsProgram(t *testing.T) {
	files := untar(t, imageBuiltAt(t, time.Unix(1e9, 0)))
	blob := func(d v1.Descriptor) []byte {
		content := files["blobs/sha256/"+d.Digest.Hex]
		require.Len(t, content, int(d.Size))
		require.Equal(t, d.Digest.Hex, fmt.Sprintf("%x", sha256.Sum256(content)))
		return content
	}
	var (
		index    v1.IndexManifest
		manifest v1.Manifest
		config   v1.ConfigFile
	)
	require.NoError(t, json.Unmarshal(files["index.json"], &index))
	require.NoError(t, json.Unmarshal(blob(index.Manifests[0]), &manifest))
	require.NoError(t, json.Unmarshal(blob(manifest.Config), &config))

	assert.Contains(t, files, "oci-layout")
	assert.Equal(t, "localhost/openshift-install/coredns:1.2.3", index.Manifests[0].Annotations["io.containerd.image.name"])
	assert.Equal(t, v1.Config{Entrypoint: []string{"/coredns"}, User: "7:7", WorkingDir: "/"}, config.Config)
	assert.Equal(t, []v1.Hash{manifest.Layers[0].Digest}, config.RootFS.DiffIDs)
	assert.Equal(t, map[string][]byte{"coredns": []byte("the program")}, untar(t, blob(manifest.Layers[0])))
}
