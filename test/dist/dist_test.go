//go:build e2e

// Package dist installs clusters with the installer as users get it.
package dist

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestTheFileHoldsEverything(t *testing.T) {
	const file = "../../dist/openshift-install-linux-amd64"
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.LessOrEqual(t, info.Size(), int64(750e6), "it has grown well past the size in docs/performance.md")

	archive, err := zip.OpenReader(file)
	require.NoError(t, err)
	defer archive.Close()
	var names string
	for _, f := range archive.File {
		names += " " + f.Name
	}
	for _, component := range append(release.Versions(), release.ToolVersions()...) {
		assert.Contains(t, names, component.Name)
	}
	for _, name := range []string{"opentofu", "terraform-provider-aws", "terraform-provider-google", "terraform-provider-openstack", "kubernetes", "etcd", "coredns", "cobra", "aws-ebs-csi-driver", "alertmanager", "react-dom"} {
		harness.Shell(`grep -q "^======== .*$1" ../../dist/THIRD-PARTY-LICENSES.txt || { echo "no licence of $1"; false; }`, name).OK(t)
	}
}

func TestThePackage(t *testing.T) {
	harness.Shell(`cd ../../dist; sha256sum --check SHA256SUMS`).OK(t)
	root := t.TempDir()
	harness.Shell(`
		mkdir -p "$1/var/lib/dpkg"
		dpkg --root "$1" --log "$1/dpkg.log" --install ../../dist/*.deb`, root).OK(t)
	assert.FileExists(t, filepath.Join(root, "usr/share/bash-completion/completions/openshift-install"))
	install(t, filepath.Join(root, "usr/bin/openshift-install"), t.TempDir())
}

// TestGoInstall takes what hack/go-install.sh has made.
func TestGoInstall(t *testing.T) {
	made, err := filepath.Abs("../../bin/go-install")
	require.NoError(t, err)
	install(t, filepath.Join(made, "openshift-install"), filepath.Join(made, "cache"))
}

// install lends the cache a node image, which takes a network to build.
func install(t *testing.T, installer, cache string) {
	_, built, _ := strings.Cut(harness.Run(exec.Command(installer, "version")).OK(t), "built from commit ")
	assert.Equal(t, harness.Shell("git rev-parse HEAD").OK(t), harness.Shell(`git rev-parse "$1^{commit}"`, strings.Fields(built)[0]).OK(t))

	shared, err := release.CacheDir()
	require.NoError(t, err)
	harness.Shell(`mkdir -p "$2/openshift-install"; ln -sf "$1/node-images" "$2/openshift-install"`, shared, cache).OK(t)
	example, err := os.ReadFile("../../docs/examples/local.yaml")
	require.NoError(t, err)

	before := harness.Host(t)
	d := harness.NewDir(t, string(example))
	d.Program, d.Env = installer, []string{"XDG_CACHE_HOME=" + cache}
	d.Create()
	assert.Equal(t, 2, strings.Count(d.Kubectl("get", "nodes").OK(t), " Ready "))
	d.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
}
