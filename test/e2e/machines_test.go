//go:build e2e

package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

	// The gateway's agents, by process ID and digest, the oldest first.
	agents := func() []string {
		return strings.Fields(gateway.Exec("sh", "-c", `for pid in $(ls /proc | grep '^[0-9]' | sort -n); do
			if grep -qsx cluster-agent /proc/$pid/comm; then echo $pid $(sha256sum </proc/$pid/exe | cut -c -64); fi; done`).OK(t))
	}
	oldAgent, _ := old.Manifest().Component(api.AgentComponent)
	newAgent, _ := cluster.Release.Manifest().Component(api.AgentComponent)
	open, err := tls.Dial("tcp", d.Gateway().String()+":6443", &tls.Config{InsecureSkipVerify: true})
	require.NoError(t, err)
	defer open.Close()
	cluster.Upgrading, cluster.NodeRelease = true, cluster.Release.Manifest()
	provision()
	both := agents()
	require.Len(t, both, 4)
	assert.Equal(t, []string{"1", oldAgent.SHA256, both[2], newAgent.SHA256}, both)
	fmt.Fprint(open, "GET /readyz HTTP/1.0\r\n\r\n")
	answer, _ := io.ReadAll(open)
	assert.Contains(t, string(answer), "200 OK", "an open connection stays")
	gateway.Exec("sh", "-c", `kill -STOP "$1"`, "sh", both[2]).OK(t)
	assert.NotZero(t, d.Kubectl("--request-timeout=1s", "get", "--raw", "/readyz").Code, "new connections go to the new agent")
	gateway.Exec("sh", "-c", `kill -CONT "$1"`, "sh", both[2]).OK(t)
	answers()
	provision()
	assert.Equal(t, both, agents(), "the new agent is started once")

	// The gateway stops with its second process, and then starts with the agent that the master has.
	cluster.Upgrading = false
	gateway.Exec("sh", "-c", `kill -KILL "$1"`, "sh", both[2])
	harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, []string{gateway.Name()}, start()) })
	assert.Equal(t, []string{"1", oldAgent.SHA256}, agents())
	answers()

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
