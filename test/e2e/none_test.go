//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

// TestPlatformNone boots the three files of platform none, with the release inline.
// A local cluster of the same name stands in for the user's machines, DNS and balancer.
func TestPlatformNone(t *testing.T) {
	config := harness.LocalConfig("metal", 1, 1)
	d := harness.NewDir(t, strings.Replace(config, "local", "none", 1)+"addons: []\n")
	d.Install("create", "ignition-configs").OK(t)

	// Its network is not the config's, so nodes find their addresses by their route to the API.
	metal := harness.NewDir(t, config)
	metal.Install("create", "ignition-configs").OK(t)
	for _, name := range []string{"bootstrap.ign", "master.ign", "worker.ign"} {
		harness.Shell(`cp "$1" "$2"`, d.Join(name), metal.Join(name)).OK(t)
	}
	hosts, err := os.ReadFile("/etc/hosts")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("/etc/hosts", append(hosts, gateway(t, metal).String()+" api.metal.cluster.test\n"...), 0))
	// With no more than the gateway's agent in the shared layer, machines get the release as they would on metal.
	layer := filepath.Join(harness.LocalRoot, metal.InfraID(), "layer")
	harness.Shell(`install -D ../../bin/plain/cluster-agent "$1/cluster-agent"`, layer+api.ReleaseDir).OK(t)
	boot := metal.Command("create", "cluster")
	require.NoError(t, boot.Start())

	bootstrap := d.Install("wait-for", "bootstrap-complete", "--timeout", "6m")
	// That installer holds another cluster's keys, and would wait for ever.
	require.NoError(t, boot.Process.Signal(syscall.SIGTERM))
	assert.EqualError(t, boot.Wait(), "exit status 8")
	assert.Contains(t, bootstrap.OK(t), "It is now safe to remove the bootstrap resources")
	assert.NoDirExists(t, layer+api.BinDir)

	metal.Install("destroy", "bootstrap").OK(t)
	assert.Contains(t, d.Install("wait-for", "install-complete", "--timeout", "6m").OK(t), "Install complete!")
}
