package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/machines"
)

const snippet = "ignition: {version: 3.0.0}\nstorage: {files: [{path: /etc/a, contents: {source: 'data:,a'}}]}\n"

func running(t *testing.T) *rig {
	r := newRig(t)
	r.replace(configFile, "replicas: 1", "replicas: 1, snippets: [a.yaml]")
	r.write("a.yaml", snippet)
	r.mustCreate(Cluster)
	r.platform.nodes = []live.Node{{Name: r.infraID() + "-master-0"}, {Name: r.infraID() + "-worker-0.novalocal"}}
	return r
}

func (r *rig) lastMachines() (names []string) {
	for _, m := range r.platform.provisioned[len(r.platform.provisioned)-1].Machines {
		names = append(names, strings.TrimPrefix(m.Name, r.infraID()+"-"))
	}
	return names
}

func TestAPoolTakesAnothersPlace(t *testing.T) {
	r := running(t)
	bootstrap, worker := r.read(graph.BootstrapFile), r.read("worker.ign")
	r.replace(configFile, "name: worker", "name: gpu")
	before := r.snapshot()

	r.platform.failAt = "drain"
	require.Equal(t, 6, ExitCode(r.create(Cluster)))
	require.Equal(t, before, r.snapshot(), "until the nodes are empty, the files keep their machines")
	require.Len(t, r.platform.provisioned, 1)

	r.platform.failAt, r.platform.events = "", nil
	r.mustCreate(Cluster)
	assert.Equal(t, []string{"apply manifests/cluster-config.yaml", "drain " + r.infraID() + "-worker-0.novalocal"}, r.platform.events)
	assert.Equal(t, []string{"gpu-0", "master-0"}, r.lastMachines())
	assert.True(t, r.platform.provisioned[1].BootstrapGone)
	assert.Equal(t, []string{bootstrap, worker}, []string{r.read(graph.BootstrapFile), r.read("worker.ign")})

	master, gpu := r.platform.shape.Pools[0], r.platform.shape.Pools[1]
	assert.Empty(t, master.TokenHash, "the master token stays spent")
	_, token, _ := strings.Cut(r.read("gpu.ign"), "Bearer ")
	token, _, _ = strings.Cut(token, `"`)
	assert.Equal(t, api.HashToken(token), gpu.TokenHash)

	before, r.platform.events = r.snapshot(), nil
	r.mustCreate(Cluster)
	assert.Equal(t, before, r.snapshot())
	assert.Empty(t, r.platform.events)
}

func TestChangesToARunningCluster(t *testing.T) {
	for _, test := range []struct {
		name     string
		change   func(*rig)
		machines []string
		refused  string
	}{
		{name: "a MachineSet's replicas", change: func(r *rig) { r.replace(setFile, "replicas: 1", "replicas: 2") }, machines: []string{"master-0", "worker-0", "worker-1"}},
		{name: "no workers", change: func(r *rig) { r.replace(configFile, "replicas: 1", "replicas: 0") }, machines: []string{"master-0"}},
		{name: "a comment in a snippet", change: func(r *rig) { r.write("a.yaml", "# ours\n"+snippet) }, machines: []string{"master-0", "worker-0"}},
		{name: "a snippet", change: func(r *rig) { r.replace("a.yaml", "/etc/a", "/etc/b") }, refused: "\n  a.yaml\n"},
		{name: "a pool's labels", change: func(r *rig) { r.replace(configFile, "replicas: 1", "replicas: 2, labels: {a: b}") }, refused: "compute[0].labels"},
		{name: "a master", change: func(r *rig) { r.replace(machines.FilePrefix+"master-machines-0.yaml", "master-0", "master-7") }, refused: "the master"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := running(t)
			test.change(r)
			before := r.snapshot()
			if err := r.create(Cluster); test.refused != "" {
				require.ErrorContains(t, err, test.refused)
				require.Equal(t, before, r.snapshot())
				require.Empty(t, r.platform.shape.Pools)
			} else {
				require.NoError(t, err)
				require.Equal(t, test.machines, r.lastMachines())
			}
		})
	}
}

func TestEditsOutliveTheirFoldersInAChange(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Manifests)
	r.replace(setFile, "replicas: 1", "replicas: 2")
	r.mustCreate(Cluster)
	r.remove(graph.ManifestsFolder, graph.OpenshiftFolder)
	r.write(configFile, testConfig+`pullSecret: '{"auths": {"a.test": {"auth": "YTpi"}}}'`)
	r.mustCreate(Cluster)
	assert.Equal(t, []string{"master-0", "worker-0", "worker-1"}, r.lastMachines())
}

func TestAMachineConfigComesAndGoesWithItsPool(t *testing.T) {
	const file, gpu = "openshift/gpu.yaml", "{name: gpu}, "
	const machineConfig = "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: a, labels: {machineconfiguration.openshift.io/role: gpu}}}"
	r := running(t)
	r.replace(configFile, "compute: [", "compute: ["+gpu)
	r.write(file, machineConfig)
	r.mustCreate(Cluster)
	r.remove(file)
	require.ErrorContains(t, r.create(Cluster), "\n  "+file+"\n")
	r.replace(configFile, gpu, "")
	r.mustCreate(Cluster)
	assert.Equal(t, []string{"master-0", "worker-0"}, r.lastMachines())
}

func TestAChangeWaitsItsTurn(t *testing.T) {
	r := running(t)
	r.replace(configFile, "replicas: 1", "replicas: 0")
	require.ErrorContains(t, r.create(Manifests), "only `create cluster` can apply")

	r.platform.failAt = "nodes"
	require.Error(t, r.create(Cluster))
	assert.Equal(t, []string{"master-0", "worker-0"}, r.lastMachines(), "stopped machines are started, and none is deleted undrained")

	r = newRig(t)
	r.platform.failAt = "bootstrap"
	require.Error(t, r.create(Cluster))
	r.replace(configFile, "replicas: 1", "replicas: 0")
	require.ErrorContains(t, r.create(Cluster), "only once it has bootstrapped")
}
