package openstack

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform"
)

// marked is an item of the cluster demo-1 for the fake.
func marked(id, name, more string) string {
	return fmt.Sprintf(`{"id": %q, "name": "demo-1-%s", "tags": ["openshiftClusterID=demo-1"]%s}`, id, name, more)
}

// withVolumes has a running worker, one that never ran, one that the config lacks, and the parts of two that are gone.
func withVolumes(t *testing.T) *fake {
	f := newFake(t)
	f.items["/nova/v2.1/servers"] = []string{
		marked("server-0", "renamed", `, "status": "ERROR", "OS-SRV-USG:launched_at": "2026-01-01T00:00:00.000000"`),
		marked("server-1", "worker-1", `, "status": "ERROR", "OS-SRV-USG:launched_at": null`),
		marked("server-7", "worker-7", `, "status": "SHUTOFF"`),
	}
	f.items["/neutron/v2.0/ports"] = []string{
		marked("port-0", "worker-0", `, "device_id": "server-0"`), marked("port-1", "worker-1", ""), marked("port-7", "worker-7", `, "device_id": "server-7"`),
		marked("port-8", "worker-8", ""), marked("port-9", "worker-9", `, "device_id": "a server of the user's"`),
	}
	f.items["/neutron/v2.0/trunks"] = []string{marked("trunk-0", "worker-0", ""), marked("trunk-1", "worker-1", "")}
	for _, n := range "0178" {
		f.items["/cinder/v3/volumes"] = append(f.items["/cinder/v3/volumes"], marked("volume-"+string(n), "worker-"+string(n), ""))
	}
	return f
}

func TestLeftoversAreOnlyWhatNoServerUses(t *testing.T) {
	for running, removed := range map[bool][]string{
		false: {"server-1", "volume-1", "trunk-1"},
		true:  {"server-1", "volume-1", "trunk-1", "volume-8", "port-8"},
	} {
		t.Run(fmt.Sprint("running ", running), func(t *testing.T) {
			f := withVolumes(t)
			cluster := f.cluster(t, config)
			cluster.BootstrapGone = running
			l, err := f.layOut(t.Context(), cluster)
			require.NoError(t, err)
			require.NoError(t, l.removeLeftovers(t.Context(), f.log))
			assert.ElementsMatch(t, removed, f.changes)
			machines := l.clusterVariables(nil).Machines
			assert.Contains(t, machines, "demo-1-worker-1")
			assert.NotContains(t, machines, "demo-1-worker-0")
		})
	}
}

func TestDeleteWorkerTakesItsVolume(t *testing.T) {
	f := withVolumes(t)
	require.NoError(t, f.DeleteWorker(t.Context(), f.cluster(t, config), platform.Machine{Name: "demo-1-worker-7"}))
	assert.Equal(t, []string{"server-7", "volume-7", "port-7"}, f.changes)
}

func TestADirectoryWithoutStateIsRefused(t *testing.T) {
	f := withVolumes(t)
	const refusal = "bring it from the directory that made the cluster"
	assert.ErrorContains(t, f.Check(t.Context(), f.cluster(t, config)), refusal)
	_, err := f.Provision(t.Context(), f.cluster(t, config))
	assert.ErrorContains(t, err, refusal)
	assert.Empty(t, f.changes)
}
