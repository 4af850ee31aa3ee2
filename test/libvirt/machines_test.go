//go:build e2e

package libvirt

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt"
)

// TestSingleMachines calls the platform itself, since the installer changes only a cluster that has come up.
func TestSingleMachines(t *testing.T) {
	const id = "demo-x7k2p"
	before := host(t)
	t.Setenv("XDG_CACHE_HOME", cacheWithoutImages(t))
	log, _ := test.NewNullLogger()
	ctx, p := t.Context(), libvirt.New(log)
	parsed, _, err := installconfig.Parse([]byte(config("demo", 1, 2, small, "")))
	require.NoError(t, err)
	// As the first release left it, with no gateway.
	site, err := p.Site(ctx, parsed, api.Site{APIAddress: netip.MustParseAddr("192.168.126.3")})
	require.NoError(t, err)
	original := platform.Cluster{Dir: t.TempDir(), Config: parsed, Site: site, Metadata: api.Metadata{InfraID: id}, OSImage: "blank.img", BootstrapGone: true}
	p.Describe(parsed, &original.Metadata)
	t.Cleanup(func() {
		list := func(ctx context.Context) ([]platform.Resource, error) { return p.Resources(ctx, original.Metadata) }
		assert.NoError(t, platform.Destroy(context.Background(), log, list))
		assert.Equal(t, before, host(t))
	})
	const empty = `{"ignition": {"version": "3.3.0"}}`
	for name, content := range map[string]string{"blank.img": strings.Repeat("\x00", 1<<20), "master.ign": empty, "worker.ign": empty} {
		require.NoError(t, os.WriteFile(filepath.Join(original.Dir, name), []byte(content), 0o600))
	}
	copyOf := func(cluster platform.Cluster) platform.Cluster {
		from := os.DirFS(cluster.Dir)
		cluster.Dir = t.TempDir()
		require.NoError(t, os.CopyFS(cluster.Dir, from))
		return cluster
	}
	provision := func(cluster platform.Cluster, memoryMiB int, names ...string) {
		t.Helper()
		for _, name := range names {
			pool, _, _ := strings.Cut(name, "-")
			spec := json.RawMessage(`{"vcpus":1,"memoryMiB":512,"diskGiB":8}`)
			if pool != api.MasterPool {
				spec = fmt.Appendf(nil, `{"vcpus":1,"memoryMiB":%d,"diskGiB":%d}`, memoryMiB, memoryMiB/64)
			}
			cluster.Machines = append(cluster.Machines, api.Machine{Name: id + "-" + name, Pool: pool, Spec: spec})
		}
		require.NoError(t, p.Check(ctx, cluster))
		_, err := p.Provision(ctx, cluster)
		require.NoError(t, err)
	}
	// A domain gets a new ID whenever it starts.
	domains := func() string { return virsh("list", "--all").OK(t) }
	definition := func(name string) string { return virsh("dumpxml", "--inactive", id+"-"+name).OK(t) }
	machine := func(name string) platform.Machine { return platform.Machine{Name: id + "-" + name} }

	early := copyOf(original)
	provision(original, 512, "master-0", "worker-0")
	stale := copyOf(original)
	provision(original, 512, "master-0", "worker-0", "worker-1", "worker-2")
	machines, err := p.Machines(ctx, early)
	require.NoError(t, err)
	require.Len(t, machines, 4)
	assert.NotZero(t, machines[3].Created)
	assert.Equal(t, platform.Machine{Name: id + "-worker-2", Address: netip.MustParseAddr("192.168.126.6"), Running: true, Created: machines[3].Created}, machines[3])

	// Whatever a state has, machines that are not listed stay as they are, and so does a worker with new settings.
	virsh("destroy", id+"-worker-2").OK(t)
	running, all, worker := domains(), host(t), definition("worker-1")
	provision(early, 640, "master-0", "worker-1")
	provision(stale, 640, "master-0", "worker-1")
	provision(original, 640, "worker-1")
	assert.Equal(t, running, domains())
	assert.Equal(t, all, host(t))
	assert.Equal(t, worker, definition("worker-1"))

	// As after a reboot of the host.
	for _, name := range []string{"master-0", "worker-0", "worker-1"} {
		virsh("destroy", id+"-"+name).OK(t)
	}
	virsh("net-destroy", id).OK(t)
	virsh("pool-destroy", id).OK(t)
	// This is what an interrupted DeleteWorker leaves.
	require.NoError(t, os.Remove(filepath.Join(images, id, id+"-worker-0.qcow2")))
	nowhere := original
	nowhere.Dir = t.TempDir()
	started, err := p.Start(ctx, nowhere)
	require.NoError(t, err)
	assert.Equal(t, []string{id + "-master-0", id + "-worker-1", id + "-worker-2"}, started)

	require.ErrorContains(t, p.DeleteWorker(ctx, nowhere, machine("master-0")), "no worker")
	for _, name := range []string{"worker-1", "worker-2", "worker-2"} {
		require.NoError(t, p.DeleteWorker(ctx, nowhere, machine(name)))
	}
	assert.NotRegexp(t, "worker-[12]", host(t)+virsh("net-dumpxml", id).OK(t))
	provision(stale, 640, "master-0", "worker-0", "worker-1")
	for _, name := range []string{"worker-0", "worker-1"} {
		assert.Contains(t, host(t), id+"-"+name+" running")
		assert.Contains(t, definition(name), fmt.Sprint(">", 640<<10, "</memory>"))
		assert.Contains(t, virsh("vol-dumpxml", "--pool", id, id+"-"+name+".qcow2").OK(t), fmt.Sprint(">", 10<<30, "</capacity>"))
	}

}
