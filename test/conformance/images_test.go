//go:build e2e

package conformance

import (
	"compress/gzip"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

const (
	debianPath  = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	busyboxPath = "/opt/busybox"
)

// standIn is an image of the suite, made of Debian and the layers that build.sh wrote.
type standIn struct {
	layers          []string
	entrypoint, cmd []string
	user, path      string
}

// standIns is indexed by the last part of an image's name.
var standIns = map[string]standIn{
	"agnhost":           {layers: []string{"agnhost"}, entrypoint: []string{"/agnhost"}, cmd: []string{"pause"}},
	"busybox":           {layers: []string{"busybox"}, cmd: []string{"sh"}, path: busyboxPath + ":" + debianPath},
	"etcd":              {cmd: []string{"etcd"}},
	"glibc-dns-testing": {cmd: []string{"sh"}},
	"httpd":             {cmd: []string{"nginx"}},
	"jessie-dnsutils":   {cmd: []string{"sh"}},
	"kitten":            {layers: []string{"agnhost", "kitten"}, entrypoint: []string{"/agnhost"}, cmd: []string{"test-webserver"}},
	"nautilus":          {layers: []string{"agnhost", "nautilus"}, entrypoint: []string{"/agnhost"}, cmd: []string{"test-webserver"}},
	"nginx":             {cmd: []string{"nginx"}},
	"nonewprivs":        {layers: []string{"nonewprivs"}, cmd: []string{"/nonewprivs"}},
	"nonroot":           {cmd: []string{"sh"}, user: "1234"},
	"pause":             {entrypoint: []string{"/pause"}, user: "65535:65535"},
	"sample-apiserver":  {layers: []string{"sample-apiserver"}, entrypoint: []string{"/sample-apiserver"}},
}

// writeImages writes one archive with a stand-in under each name that the suite asks for.
func writeImages(t *testing.T, suite string) string {
	layers := map[string]v1.Layer{}
	layer := func(file string) v1.Layer {
		if layers[file] == nil {
			opened, err := tarball.LayerFromFile(filepath.Join(suite, file+".tar"), tarball.WithCompressionLevel(gzip.NoCompression))
			require.NoError(t, err)
			layers[file] = opened
		}
		return layers[file]
	}

	images := map[name.Reference]v1.Image{}
	for reference := range strings.FieldsSeq(harness.Run(exec.Command(filepath.Join(suite, "e2e.test"), "--list-images")).OK(t)) {
		tag, err := name.NewTag(reference)
		require.NoError(t, err)
		s, needed := standIns[path.Base(tag.RepositoryStr())]
		if !needed {
			continue
		}
		if s.path == "" {
			s.path = debianPath + ":" + busyboxPath
		}
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
			OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"},
			// Specs that change an image's tag expect another image.
			Author: "stand-in for " + reference,
			Config: v1.Config{Entrypoint: s.entrypoint, Cmd: s.cmd, User: s.user, Env: []string{"PATH=" + s.path}},
		})
		require.NoError(t, err)
		for _, file := range append([]string{"../debian"}, s.layers...) {
			image, err = mutate.AppendLayers(image, layer(file))
			require.NoError(t, err)
		}
		images[tag] = image
	}
	archive := filepath.Join(t.TempDir(), "images.tar")
	require.NoError(t, tarball.MultiRefWriteToFile(archive, images))
	return archive
}
