//go:build e2e

package bench

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/internal/harness"
)

// repository is where the release's own images are.
const repository = "localhost/openshift-install"

// component finds one of a minor's.
func component(b *testing.B, minor, name string) api.Component {
	row, err := lock.Embedded().Minor(minor)
	require.NoError(b, err)
	pins := lock.Embedded().Pins(row)
	return pins[slices.IndexFunc(pins, func(pin lock.Pin) bool { return pin.Name == name })].Component()
}

// unpackRelease fills dir with the very programs that the installer uses, in the forms that kubeadm wants:
// bin/, cni/, and image archives in nodes/ and masters/.
func unpackRelease(b *testing.B, minor, dir, nodeImage string) {
	r, err := release.Open(b.Context(), release.Options{Agent: "../../bin/plain/cluster-agent", Minor: minor})
	require.NoError(b, err)
	defer r.Close()
	for _, c := range r.Manifest().For(api.ForNodes, api.ForMasters, api.ForHost) {
		archive := filepath.Join(dir, string(c.For), c.Name+".tar")
		switch {
		case c.Name == api.AgentComponent:
		case c.Kind == api.KindImage:
			unpack(b, r, c, archive)
		case c.Kind == api.KindCNI:
			unpack(b, r, c, filepath.Join(dir, "cni", c.Name))
		default:
			program := filepath.Join(dir, "bin", c.Name)
			unpack(b, r, c, program)
			if c.For == api.ForMasters || c.Name == "kube-proxy" {
				writeImage(b, archive, c, program, nodeImage)
			}
		}
	}
}

func unpack(b *testing.B, r *release.Release, c api.Component, path string) {
	stored, err := r.Open(c.Name)
	require.NoError(b, err)
	defer stored.Close()
	decoder, err := zstd.NewReader(stored)
	require.NoError(b, err)
	defer decoder.Close()
	content, err := io.ReadAll(decoder)
	require.NoError(b, err)
	require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(b, os.WriteFile(path, content, 0o755))
}

// writeImage stands in for a registry: the program, with the node's C library and iptables.
func writeImage(b *testing.B, archive string, c api.Component, program, nodeImage string) {
	layer := harness.Shell(`sh testdata/layer.sh "$@"`, nodeImage, program).OK(b)
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Env: []string{"PATH=/usr/local/bin:/usr/sbin"}},
	})
	require.NoError(b, err)
	image, err = mutate.AppendLayers(image, static.NewLayer([]byte(layer), types.DockerUncompressedLayer))
	require.NoError(b, err)
	tag, err := name.NewTag(repository + "/" + c.Name + ":v" + c.Version)
	require.NoError(b, err)
	require.NoError(b, os.MkdirAll(filepath.Dir(archive), 0o755))
	require.NoError(b, tarball.WriteToFile(archive, tag, image))
}
