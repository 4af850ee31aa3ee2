package release_test

import (
	"archive/zip"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/releasetest"
)

func newFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, releasetest.Write(dir))
	return dir
}

func zipped(t *testing.T, dir string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "release.zip"))
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(os.DirFS(dir)))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
	return file.Name()
}

func open(t *testing.T, override string) *release.Release {
	t.Helper()
	r, err := release.Open(t.Context(), release.Options{Override: override, CacheDir: t.TempDir(), Addons: addon.Names(func(addon.Addon) bool { return true })})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// damage changes a file's content and keeps its size.
func damage(t *testing.T, path string) {
	t.Helper()
	content := read(t, path)
	content[0] ^= 0xff
	require.NoError(t, os.WriteFile(path, content, 0o644))
}

func TestOpenStreamsStoredBytes(t *testing.T) {
	dir := newFolder(t)
	for name, override := range map[string]string{"folder": dir, "archive": zipped(t, dir)} {
		t.Run(name, func(t *testing.T) {
			r := open(t, override)
			require.Len(t, r.Manifest().Components, len(release.Versions())+1)
			var readers errgroup.Group
			for _, c := range r.Manifest().Components {
				want := read(t, filepath.Join(dir, c.File))
				readers.Go(func() error {
					stored, err := r.Open(c.Name)
					if err != nil {
						return err
					}
					got, err := io.ReadAll(stored)
					assert.Equal(t, want, got)
					assert.NoError(t, stored.Close())
					return err
				})
			}
			require.NoError(t, readers.Wait())
		})
	}
}

func TestDamageNamesTheComponent(t *testing.T) {
	tests := []struct {
		name string
		read func(r io.Reader, size int64) error
	}{
		{"read to the end", func(r io.Reader, _ int64) error { _, err := io.ReadAll(r); return err }},
		{"read exactly the size", func(r io.Reader, size int64) error { _, err := io.CopyN(io.Discard, r, size); return err }},
	}
	dir := newFolder(t)
	damage(t, filepath.Join(dir, "etcd.zst"))
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := open(t, dir)
			etcd, _ := r.Manifest().Component("etcd")
			stored, err := r.Open("etcd")
			require.NoError(t, err)
			require.ErrorContains(t, tt.read(stored, etcd.Size), "release component etcd is damaged: digest mismatch")
			require.NoError(t, stored.Close())
		})
	}
}

func TestBadOverride(t *testing.T) {
	text := filepath.Join(t.TempDir(), "notes")
	require.NoError(t, os.WriteFile(text, []byte("no archive"), 0o644))
	tests := []struct{ name, override, want string }{
		{"image with a tag", "registry.example.com/ocp/release:4.16", "image reference"},
		{"image without a tag", "registry.example.com/ocp/release", "image reference"},
		{"URL with a password", "https://me:hunter2@example.com/release.zip", "or a URL"},
		{"missing path", "../no/such/release.zip", "no such file"},
		{"not an archive", text, "is not a release archive"},
		{"empty folder", t.TempDir(), "holds no usable release"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := release.Open(t.Context(), release.Options{Override: tt.override})
			require.ErrorContains(t, err, tt.want)
			assert.ErrorContains(t, err, "OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE")
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestBadManifest(t *testing.T) {
	tests := []struct {
		name string
		edit func(agent *api.Component)
		want string
	}{
		{"component missing", func(c *api.Component) { c.Name = "other" }, "lacks the component cluster-agent"},
		{"file outside the folder", func(c *api.Component) { c.File = "../agent" }, "not a plain file name"},
		{"file named twice", func(c *api.Component) { c.File = release.ManifestFile }, "used twice"},
		{"file missing", func(c *api.Component) { c.File = "gone" }, "no such file"},
		{"wrong size", func(c *api.Component) { c.Size = 1 }, "bytes, not 1"},
		{"short digest", func(c *api.Component) { c.SHA256 = "abc" }, "not a SHA-256 digest"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			dir := newFolder(t)
			manifest := open(t, dir).Manifest()
			tt.edit(&manifest.Components[0])
			raw, err := json.Marshal(manifest)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, release.ManifestFile), raw, 0o644))

			_, err = release.Open(t.Context(), release.Options{Override: dir})
			require.ErrorContains(t, err, tt.want)
		})
	}
}

func TestExportMendsOnlyWhatIsWrong(t *testing.T) {
	source := newFolder(t)
	r, dir := open(t, source), filepath.Join(t.TempDir(), "new")
	require.NoError(t, r.Export(t.Context(), dir))
	assert.Equal(t, r.Manifest(), open(t, dir).Manifest())

	before, err := os.Stat(filepath.Join(dir, "kubelet.zst"))
	require.NoError(t, err)
	damage(t, filepath.Join(dir, "etcd.zst"))
	require.NoError(t, r.Export(t.Context(), dir))

	after, err := os.Stat(filepath.Join(dir, "kubelet.zst"))
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after), "a right file was rewritten")
	assert.Equal(t, read(t, filepath.Join(source, "etcd.zst")), read(t, filepath.Join(dir, "etcd.zst")))
}

func TestFailedExportIsNoRelease(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	tests := []struct {
		name string
		ctx  context.Context
		want string
	}{
		{"damaged source", t.Context(), "etcd is damaged"},
		{"interrupted", cancelled, context.Canceled.Error()},
	}
	source := newFolder(t)
	damage(t, filepath.Join(source, "etcd.zst"))
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			require.ErrorContains(t, open(t, source).Export(tt.ctx, dir), tt.want)
			assert.NoFileExists(t, filepath.Join(dir, "etcd.zst"))
			assert.NoFileExists(t, filepath.Join(dir, release.ManifestFile))
		})
	}
}

func TestToolIsUnpackedOnce(t *testing.T) {
	dir := newFolder(t)
	r := open(t, dir)
	path, err := r.Tool("kubectl")
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), path).Output()
	require.NoError(t, err)
	assert.Equal(t, "kubectl\n", string(output))

	require.NoError(t, os.Truncate(path, 3))
	_, err = r.Tool("kubectl")
	require.NoError(t, err)
	assert.Contains(t, string(read(t, path)), "kubectl", "one that was cut short is unpacked again")

	require.NoError(t, os.Remove(filepath.Join(dir, "kubectl.zst")))
	again, err := r.Tool("kubectl")
	require.NoError(t, err)
	assert.Equal(t, path, again)
}

func TestShareLinksWhatTheCacheHolds(t *testing.T) {
	dir := newFolder(t)
	r := open(t, dir)
	share := func() (stored, programs string, err error) {
		root := t.TempDir()
		for _, folder := range []string{api.ReleaseDir, api.BinDir, api.CNIDir} {
			require.NoError(t, os.MkdirAll(root+folder, 0o755))
		}
		if err := r.Share(t.Context(), root); err != nil {
			return "", "", err
		}
		assert.FileExists(t, root+api.CNIDir+"/bridge")
		return root + api.ReleaseDir, root + api.BinDir, nil
	}
	intact := read(t, filepath.Join(dir, "etcd.zst"))
	damage(t, filepath.Join(dir, "etcd.zst"))
	_, _, err := share()
	require.ErrorContains(t, err, "release component etcd is damaged")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "etcd.zst"), intact, 0o644))
	stored, first, err := share()
	require.NoError(t, err)
	assert.Equal(t, r.Manifest(), open(t, stored).Manifest())
	assert.NoFileExists(t, filepath.Join(first, "kubectl"))
	for _, name := range []string{"etcd", api.AgentComponent} {
		output, err := exec.CommandContext(t.Context(), filepath.Join(first, name)).Output()
		require.NoError(t, err)
		assert.Equal(t, name+"\n", string(output))
	}

	_, second, err := share()
	require.NoError(t, err)
	program := read(t, filepath.Join(first, "etcd"))
	damage(t, filepath.Join(first, "etcd"))
	assert.NotEqual(t, program, read(t, filepath.Join(second, "etcd")), "both are one file")
	_, third, err := share()
	require.NoError(t, err)
	assert.Equal(t, program, read(t, filepath.Join(third, "etcd")), "a damaged one is unpacked again")
}

func TestToolErrors(t *testing.T) {
	tests := []struct{ name, tool, want string }{
		{"unknown", "helm", `no component "helm"`},
		{"for nodes", "kubelet", "not on this host"},
		{"damaged", "kubectl", "kubectl is damaged: digest mismatch"},
	}
	dir := newFolder(t)
	damage(t, filepath.Join(dir, "kubectl.zst"))
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := open(t, dir).Tool(tt.tool)
			require.ErrorContains(t, err, tt.want)
		})
	}
}

func TestPlainInstallerNeedsTheAgentBesideIt(t *testing.T) {
	executable, err := os.Executable()
	require.NoError(t, err)
	_, err = release.Open(t.Context(), release.Options{CacheDir: t.TempDir()})
	require.ErrorContains(t, err, "no usable cluster-agent at "+filepath.Join(filepath.Dir(executable), "cluster-agent"))
	assert.ErrorContains(t, err, "make build")
}

func TestAnAddonThatIsOffIsLeftOut(t *testing.T) {
	r, err := release.Open(t.Context(), release.Options{Override: newFolder(t), Addons: []string{api.MetricsAddon}})
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, r.Export(t.Context(), dir))
	assert.FileExists(t, filepath.Join(dir, "metrics-server.zst"))
	assert.NoFileExists(t, filepath.Join(dir, "traefik.zst"))
}
