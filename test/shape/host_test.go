//go:build e2e

package shape

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestWhatALocalClusterSharesWithItsHost(t *testing.T) {
	images := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer images.Close()
	port := images.Listener.Addr().(*net.TCPAddr).Port
	tag, err := name.NewTag(fmt.Sprintf("localhost:%d/app:1", port))
	require.NoError(t, err)
	require.NoError(t, remote.Write(tag, harness.Workload(t)))
	private := httptest.NewServer(nil)
	defer private.Close()

	before, outside := harness.Host(t), t.TempDir()
	d := harness.NewDir(t, strings.Replace(harness.LocalConfig("laptop", 1, 1), "local: {}", fmt.Sprintf(`local: {host: {registryPorts: [%d],
  mounts: [{hostPath: src, nodePath: /mnt/src, readOnly: true}, {hostPath: %q, nodePath: /mnt/out}]}}`, port, outside), 1))
	assert.Contains(t, d.Install("create", "cluster").Output, "this host has no folder "+d.Join("src"))
	d.Write("src/note", "from the host")
	d.Create()
	shell := func(script string) harness.Result { return d.Install("shell", "worker-0", "--", "sh", "-c", script) }

	t.Run("folders, also after a reboot", func(t *testing.T) {
		d.Install("reboot", "nodes", d.Machine("worker-0").Name()).OK(t)
		assert.Equal(t, "from the host", shell("cat /mnt/src/note; echo -n kept >/mnt/out/file").OK(t))
		assert.Contains(t, shell("touch /mnt/src/other").Output, "Read-only")
	})
	t.Run("a shell and the journal", func(t *testing.T) {
		assert.Equal(t, 42, shell("exit 42").Code)
		assert.Contains(t, d.Install("journal", "master-0", "--", "-u", "cluster-agent").OK(t), "Started kubelet")
		assert.Contains(t, shell("less --version && su core -c 'journalctl -u cluster-agent'").OK(t), "Started kubelet")
		assert.Contains(t, d.Install("shell", "master-7").Output, "give one of gateway, master-0, worker-0")
	})
	t.Run("a registry", func(t *testing.T) { pull(t, d, "worker-0", tag.String()) })
	t.Run("ports that are taken", func(t *testing.T) {
		config := d.Read(configFile)
		defer d.Write(configFile, config)
		d.Edit(configFile, "host: {", fmt.Sprintf("host: {ports: [{hostPort: %d, nodePort: 80}], ", private.Listener.Addr().(*net.TCPAddr).Port))
		assert.Contains(t, d.TryApply().Output, "a program listens on port")
	})
	t.Run("images reach nodes that were stopped, and later ones", func(t *testing.T) {
		d.Machine("worker-0").PowerOff(t)
		load := harness.Shell(`gzip <"$2" | OPENSHIFT_INSTALL_DIR=$3 "$1" load image "$2" -`, harness.Installer(t), harness.WorkloadArchive(t), d.Path).OK(t)
		assert.Equal(t, 2, strings.Count(load, "Loaded "+harness.WorkloadImage))
		assert.Contains(t, load, "get it when they start: "+d.Machine("worker-0").Name())
		assert.Contains(t, d.Install("load", "image", d.Join(configFile)).Output, "is no OCI or Docker image archive")
		d.Edit(configFile, "worker, replicas: 1", "worker, replicas: 2")
		d.In(t).Apply()
		d.In(t).StartPod("stopped", onNode(d, "worker-0"))
		d.In(t).StartPod("later", onNode(d, "worker-1"))
	})

	own := filepath.Join(t.TempDir(), ".kube", "config")
	assert.Contains(t, d.Install("merge", "kubeconfig", "--file", d.Join(configFile)).Output, "is no kubeconfig")
	d.Install("merge", "kubeconfig", "--file", own).OK(t)
	assert.Contains(t, d.Kubectl("--kubeconfig", own, "get", "nodes").OK(t), "worker-0")
	d.Kubectl("--context", "admin", "--user", "admin", "get", "nodes").OK(t)
	missed := d.Install("destroy", "cluster", "--platform", "local", "--infra-id", "laptop").OK(t)
	assert.Regexp(t, "(?s)nothing was deleted.*Did you mean "+d.InfraID(), missed)

	d.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
	assert.Equal(t, "from the host", d.Read("src/note"))
	assert.FileExists(t, filepath.Join(outside, "file"))
	left, err := os.ReadFile(own)
	require.NoError(t, err)
	assert.NotContains(t, string(left), "laptop")
}
