package main

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/releasetest"
)

// exportVariable makes the test binary stand in for an installer, which
// exports its own release to the folder named.
const exportVariable = "PACK_TEST_EXPORT"

// packSelf appends the release in dir to a copy of the test binary.
func packSelf(t *testing.T, dir string) (string, error) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, checkInstaller(self))
	r, err := release.Open(t.Context(), release.Options{Override: dir})
	require.NoError(t, err)
	output := filepath.Join(t.TempDir(), "bin", "openshift-install")
	return output, pack(output, self, r, zip.Store)
}

func TestPackedProgramFindsItsRelease(t *testing.T) {
	if dir := os.Getenv(exportVariable); dir != "" {
		r, err := release.Open(t.Context(), release.Options{})
		require.NoError(t, err)
		require.NoError(t, r.Export(t.Context(), dir))
		return
	}
	source, exported := t.TempDir(), t.TempDir()
	require.NoError(t, releasetest.Write(source))
	packed, err := packSelf(t, source)
	require.NoError(t, err)
	require.ErrorContains(t, checkInstaller(packed), "already carries a release")

	run := func() ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), packed, "-test.run="+t.Name())
		cmd.Env = []string{exportVariable + "=" + exported}
		return cmd.CombinedOutput()
	}
	output, err := run()
	require.NoError(t, err, "%s", output)
	etcd, err := os.ReadFile(filepath.Join(source, "etcd.zst"))
	require.NoError(t, err)
	got, err := os.ReadFile(filepath.Join(exported, "etcd.zst"))
	require.NoError(t, err)
	assert.Equal(t, etcd, got)

	content, err := os.ReadFile(packed)
	require.NoError(t, err)
	content[bytes.LastIndex(content, etcd)] ^= 0xff
	require.NoError(t, os.WriteFile(packed, content, 0o755))
	require.NoError(t, os.RemoveAll(exported))
	output, err = run()
	require.Error(t, err)
	assert.Contains(t, string(output), "etcd is damaged: digest mismatch")
}

func TestDamagedReleaseIsNotPacked(t *testing.T) {
	source := t.TempDir()
	require.NoError(t, releasetest.Write(source))
	agent := filepath.Join(source, "cluster-agent")
	content, err := os.ReadFile(agent)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(agent, bytes.ToUpper(content), 0o644))

	packed, err := packSelf(t, source)
	require.ErrorContains(t, err, "cluster-agent is damaged")
	assert.NoFileExists(t, packed)
}

func TestASmallInstallerHasTheSameComponents(t *testing.T) {
	source, out := t.TempDir(), t.TempDir()
	require.NoError(t, releasetest.Write(source))
	original, err := release.Open(t.Context(), release.Options{Override: source})
	require.NoError(t, err)
	packed := filepath.Join(out, "packed")
	require.NoError(t, packSmall(t.Context(), packed, os.DevNull, original))
	small, err := release.Open(t.Context(), release.Options{Override: packed})
	require.NoError(t, err)
	defer small.Close()

	require.NoError(t, small.Export(t.Context(), filepath.Join(out, "export")), "every digest matches")
	for _, c := range original.Manifest().Components {
		if c.Name == api.AgentComponent {
			assert.Contains(t, small.Manifest().Components, c, "the agent's digest names the installer's release")
			continue
		}
		var contents [2][]byte
		for i, r := range []*release.Release{original, small} {
			require.NoError(t, r.Unpack(c.Name, filepath.Join(out, c.Name)))
			contents[i], err = os.ReadFile(filepath.Join(out, c.Name))
			require.NoError(t, err)
		}
		assert.Equal(t, contents[0], contents[1], c.Name)
	}
}
