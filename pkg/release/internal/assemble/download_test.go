package assemble

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
)

func TestArchiveWithPublishedSums(t *testing.T) {
	site := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(site, "kubelet"), []byte(program), 0o644))
	archive, err := exec.Command("tar", "-C", site, "-cz", "kubelet").Output()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(site, "k.tar.gz"), archive, 0o644))
	r := newRig(t, http.FileServer(http.Dir(site)).ServeHTTP)
	base := r.pin.Downloads[nodePlatform].URL
	r.pin.Downloads[nodePlatform] = lock.Download{URL: base + "/k.tar.gz", Sums: base + "/sums"}
	publish := func(content []byte, name string) {
		require.NoError(t, os.WriteFile(filepath.Join(site, "sums"), fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), name), 0o644))
	}

	publish(archive, "other.tar.gz")
	_, err = r.assemble(t.Context())
	assert.ErrorContains(t, err, "has no digest for it")
	publish(nil, "k.tar.gz")
	_, err = r.assemble(t.Context())
	assert.ErrorContains(t, err, "alters downloads")
	publish(archive, "k.tar.gz")
	assert.Equal(t, program, r.unpacked(t))
}

func TestAStrippedProgramRuns(t *testing.T) {
	original, err := os.ReadFile("/bin/sh")
	require.NoError(t, err)
	if string(original[1:4]) != "ELF" {
		t.Skip("this host's programs are not ELF")
	}
	path := filepath.Join(t.TempDir(), "sh")
	require.NoError(t, os.WriteFile(path, original, 0o755))
	require.NoError(t, strip(path))
	require.NoError(t, os.Chmod(path, 0o755))
	output, err := exec.Command(path, "-c", `wc -c <"$0"`, path).Output()
	require.NoError(t, err)
	var size int
	_, err = fmt.Sscan(string(output), &size)
	require.NoError(t, err)
	assert.Less(t, size, len(original))
}
