//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestCIJobDestroysAfterAFailedTest(t *testing.T) {
	before := harness.Host(t)
	artifacts := t.TempDir()
	result := harness.Shell(`PATH=$1:$PATH IMAGE=$2 ARTIFACTS=$3 sh ../../docs/examples/ci-job.sh sh -c 'kubectl get nodes; exit 42'`,
		filepath.Dir(harness.Installer(t)), harness.WorkloadArchive(t), artifacts)
	assert.Contains(t, result.Output, "Loaded "+harness.WorkloadImage)
	assert.Contains(t, harness.Shell(`tar -tzf "$1"/log-bundle-*`, artifacts).OK(t), "api/pods.json")
	assert.Equal(t, 42, result.Code, result.Output)
	assert.Regexp(t, `worker-0 +Ready`, result.Output)
	harness.AssertNoTrace(t, before)
}

// TestFirstClusterTutorial runs the page's shell blocks in order, as one script.
func TestFirstClusterTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/first-cluster.md")
	require.NoError(t, err)
	script := `PATH=$1:$PATH; cd "$2"` + "\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script += string(block[1])
	}
	before, work := harness.Host(t), t.TempDir()
	defer harness.Shell(`"$1" destroy cluster --dir "$2/demo"`, harness.Installer(t), work)
	output := harness.Shell(script, filepath.Dir(harness.Installer(t)), work).OK(t)
	assert.Regexp(t, `worker-1 +Ready`, output)
	assert.Contains(t, output, "Last backup: ")
	assert.FileExists(t, filepath.Join(work, "demo/install-config.yaml"))
	harness.AssertNoTrace(t, before)
}
