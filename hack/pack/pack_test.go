package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	return output, pack(output, self, r)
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
