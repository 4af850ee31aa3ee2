//go:build e2e

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/local"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/internal/harness"
)

// TestLocalMachines calls the platform itself, with what no install directory would give it.
func TestLocalMachines(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("single", 1, 1)+"addons: []\n")
	d.Create()
	ctx, root := t.Context(), filepath.Join(harness.LocalRoot, d.InfraID())
	log, logged := logtest.NewNullLogger()
	p := local.New(log)
	master, worker, gateway := d.Machine("master-0"), d.Machine("worker-0"), d.Machine("gateway")
	config, _, err := installconfig.Parse([]byte(d.Read("install-config.yaml")))
	require.NoError(t, err)
	layers := func() []string {
		found, err := filepath.Glob(filepath.Join(root, "layer*"))
		require.NoError(t, err)
		return found
	}
	first := layers()[0]
	old, err := release.Open(ctx, release.Options{Log: log, Override: first + api.ReleaseDir})
	require.NoError(t, err)
	defer old.Close()
	cluster := platform.Cluster{
		Dir: d.Path, Config: config, Metadata: api.Metadata{InfraID: d.InfraID()}, BootstrapGone: true,
		Site:    api.Site{MachineNetwork: []netip.Prefix{netip.PrefixFrom(d.Gateway(), 24).Masked()}},
		Release: withOtherAgent(t, first+api.ReleaseDir), NodeRelease: old.Manifest(),
	}
	provision := func() {
		t.Helper()
		_, err := p.Provision(ctx, cluster)
		require.NoError(t, err)
	}
	machines := func() []platform.Machine {
		found, err := p.Machines(ctx, cluster)
		require.NoError(t, err)
		return found
	}
	start := func() []string {
		started, err := p.Start(ctx, cluster)
		require.NoError(t, err)
		return started
	}
	answers := func() {
		t.Helper()
		harness.Eventually(t, func(t *assert.CollectT) { d.Kubectl("--request-timeout=3s", "get", "--raw", "/readyz").OK(t) })
	}

	// A directory with no machines at all deletes none.
	began, before := time.Now(), machines()
	assert.Empty(t, start())
	provision()
	t.Log("Machines, Start and Provision with nothing to do:", time.Since(began))
	assert.Empty(t, logged.AllEntries())
	require.Len(t, before, 2)
	assert.Equal(t, d.NodeAddress("worker-0"), before[1].Address.String())
	assert.Equal(t, before, machines())
	assert.Contains(t, master.Exec("getent", "hosts", worker.Name()+"."+config.ClusterDomain()).OK(t), before[1].Address.String())
	assert.ErrorContains(t, p.DeleteWorker(ctx, cluster, before[0]), "is a master")

	// What a reboot of the host leaves.
	for _, m := range []harness.Machine{gateway, master, worker} {
		m.Kill().OK(t)
		harness.Shell(`umount --lazy "$1/rootfs"`, string(m)).OK(t)
	}
	harness.Shell(`ip -brief link show type bridge | while read -r name _; do ip link delete "$name"; done; iptables -F; iptables -t nat -F`).OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.NotContains(t, harness.Shell(`runc --root "$1/runc" list`, root).OK(t), "running")
	})
	assert.False(t, machines()[0].Running)
	assert.Equal(t, []string{gateway.Name(), master.Name(), worker.Name()}, start())
	assert.Equal(t, before, machines())
	assert.Contains(t, harness.Shell("iptables -t nat -S").OK(t), d.InfraID())
	answers()

	// A newer installer gives a new worker the release that the nodes have.
	cluster.Machines = []api.Machine{{Name: master.Name(), Pool: api.MasterPool}, {Name: worker.Name(), Pool: "worker"}}
	replace := func() {
		t.Helper()
		for range 2 {
			require.NoError(t, p.DeleteWorker(ctx, cluster, before[1]))
		}
		assert.Empty(t, start())
		assert.Len(t, machines(), 1)
		provision()
		assert.Equal(t, before[1].Address, machines()[1].Address)
	}
	replace()
	assert.Equal(t, []string{first}, layers())

	cluster.Upgrading, cluster.NodeRelease = true, cluster.Release.Manifest()
	provision()
	agent, _ := cluster.NodeRelease.Component(api.AgentComponent)
	running := `sha256sum /proc/"$(runc --root "$1/runc" list | awk '/-gateway /{print $2}')"/exe`
	upgraded := harness.Shell(running, root).OK(t)
	assert.Contains(t, upgraded, agent.SHA256)
	answers()
	provision()
	assert.Equal(t, upgraded, harness.Shell(running, root).OK(t), "the gateway is restarted once")

	kept := layers()
	replace()
	added := slices.DeleteFunc(layers(), func(layer string) bool { return slices.Contains(kept, layer) })
	require.Len(t, added, 1)
	assert.Contains(t, harness.Shell(`mount | grep -F "$1"`, string(worker)).OK(t), "lowerdir="+added[0])

	cluster.Machines = cluster.Machines[:1]
	require.NoError(t, p.DeleteWorker(ctx, cluster, before[1]))
	provision()
	assert.Equal(t, kept, layers())
	assert.NotContains(t, harness.Shell(`cat "$1"`, string(gateway)+"/rootfs"+api.GatewayConfigFile).OK(t), worker.Name())
}

// withOtherAgent copies a release folder, and adds a byte to its agent.
func withOtherAgent(t *testing.T, folder string) *release.Release {
	dir := t.TempDir()
	harness.Shell(`cp "$1"/* "$2"; echo >>"$2/cluster-agent"`, folder, dir).OK(t)
	program, err := os.ReadFile(filepath.Join(dir, api.AgentComponent))
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(dir, release.ManifestFile))
	require.NoError(t, err)
	var manifest api.Release
	require.NoError(t, json.Unmarshal(text, &manifest))
	agent := &manifest.Components[slices.IndexFunc(manifest.Components, func(c api.Component) bool { return c.Name == api.AgentComponent })]
	agent.Size, agent.SHA256 = int64(len(program)), fmt.Sprintf("%x", sha256.Sum256(program))
	text, err = json.Marshal(manifest)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, release.ManifestFile), text, 0o600))
	other, err := release.Open(t.Context(), release.Options{Override: dir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, other.Close()) })
	return other
}
