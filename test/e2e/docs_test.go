//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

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

func TestFirstClusterTutorial(t *testing.T) {
	before, terminal := harness.Host(t), harness.NewTerminal(t)
	d := harness.DirAt(t, filepath.Join(terminal.Folder, "demo"))
	page := terminal.Follow(t, harness.Blocks(t, "docs/first-cluster.md"))
	page.Run("validate")
	assert.Regexp(t, `worker-0 +Ready`, page.Run("create cluster"))
	assert.Contains(t, page.Run("status"), "State: healthy")
	assert.Regexp(t, `worker-1 +Ready`, page.Run("replicas: 2"))
	page.Run("create backup")
	assert.Contains(t, page.Run("stop cluster"), "Last backup: ")
	page.Run("destroy cluster")
	assert.FileExists(t, d.Join(harness.ConfigFile))
	harness.AssertNoTrace(t, before)
}
