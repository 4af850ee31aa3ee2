package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/machines"
)

const (
	snippet      = "ignition: {version: 3.0.0}\nstorage: {files: [{path: /etc/a, contents: {source: 'data:,a'}}]}\n"
	recordsEdit  = "apply manifests/cluster-config.yaml"
	publishPools = "publish pools"
)

// running has a finished cluster with three masters and two workers.
func running(t *testing.T) *rig {
	r := newRig(t)
	r.replace(configFile, "replicas: 1}]", "replicas: 2, snippets: [a.yaml]}]\ncontrolPlane: {replicas: 3}")
	r.write("a.yaml", snippet)
	r.mustCreate(Cluster)
	return r
}

// events returns what was done to the cluster since the last call.
func (r *rig) events() []string {
	events := r.platform.cluster.events
	r.platform.cluster.events = nil
	return events
}

func (r *rig) createWith(o ClusterOptions) error {
	return r.run(func(i *Installer) error { return i.CreateCluster(r.t.Context(), o) })
}

// copyDir returns the path of a copy of the directory.
func (r *rig) copyDir(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(path, os.DirFS(r.dir.Path)))
	return path
}

func TestChangesToARunningCluster(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*rig)
		events []string
	}{
		{"nothing", func(*rig) {}, nil},
		{"a comment in a snippet", func(r *rig) { r.write("a.yaml", "# ours\n"+snippet) }, nil},
		{"a snippet", func(r *rig) { r.replace("a.yaml", "/etc/a", "/etc/b") }, []string{"update worker-0", "update worker-1", publishPools}},
		{"a manifest", func(r *rig) { r.write("manifests/x.yaml", configMap("x")) }, []string{publishPools, "apply manifests/x.yaml"}},
		{"a MachineSet's replicas", func(r *rig) { r.replace(setFile, "replicas: 2", "replicas: 3") }, []string{publishPools, "make worker-2"}},
		{
			"a setting of every node", func(r *rig) { r.write(configFile, r.read(configFile)+"kubernetes: {featureGates: {A: true}}\n") },
			[]string{"update master-0", "update master-1", "update master-2", "update worker-0", "update worker-1", publishPools, recordsEdit},
		},
		{
			"a setting that hurts pods", func(r *rig) {
				r.platform.cluster.change.Drain = "it hurts"
				r.replace("a.yaml", "/etc/a", "/etc/b")
			},
			[]string{"cordon worker-0", "update worker-0", "uncordon worker-0", "cordon worker-1", "update worker-1", "uncordon worker-1", publishPools},
		},
		{
			"a pool in another's place", func(r *rig) { r.replace(configFile, "name: worker, replicas: 2", "name: gpu, replicas: 1") },
			[]string{publishPools, "make gpu-0", recordsEdit, "cordon worker-0", "cordon worker-1", "delete worker-0", "delete worker-1"},
		},
		{
			"what takes a new machine", func(r *rig) {
				r.platform.cluster.change.NewMachine = []string{"kernelArguments"}
				r.replace("a.yaml", "/etc/a", "/etc/b")
			},
			[]string{publishPools, "cordon worker-0", "delete worker-0", "make worker-0", "cordon worker-1", "delete worker-1", "make worker-1"},
		},
		{
			"a worker that is away", func(r *rig) {
				r.platform.cluster.away["worker-0"] = true
				r.replace("a.yaml", "/etc/a", "/etc/b")
			},
			[]string{"update worker-1", publishPools},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := running(t)
			r.events()
			test.change(r)
			before := r.snapshot()
			var printed bytes.Buffer
			require.NoError(t, r.createWith(ClusterOptions{DryRun: true, Output: &printed, Format: JSON}))
			require.Equal(t, before, r.snapshot())
			require.Empty(t, r.events())
			var document plan.Document
			require.NoError(t, json.Unmarshal(printed.Bytes(), &document))

			r.mustCreate(Cluster)
			assert.Equal(t, test.events, r.events())
			assert.Equal(t, len(document.Steps), strings.Count(r.stderr.String(), "msg=Plan: "))
			assert.Equal(t, test.events == nil, len(document.Steps) == 0)
			assert.NotContains(t, r.stderr.String(), "bootstrap")
			assert.Empty(t, r.platform.cluster.pools()[0].Config, "a master's revision is in no Secret")

			before = r.snapshot()
			r.mustCreate(Cluster)
			assert.Empty(t, r.events())
			assert.Equal(t, before, r.snapshot())
		})
	}
}

func TestChangesThatAreRefused(t *testing.T) {
	for _, test := range []struct {
		name    string
		change  func(*rig)
		refused string
		code    int
	}{
		{"the domain", func(r *rig) { r.replace(configFile, "example.test", "other.test") }, "install-config.yaml: baseDomain", 3},
		{"fewer masters", func(r *rig) { r.replace(configFile, "replicas: 3", "replicas: 1") }, "controlPlane.replicas", 3},
		{"a master's manifest", func(r *rig) { r.remove(machines.FilePrefix + "master-machines-2.yaml") }, "the master demo-", 1},
		{"a pointer config", func(r *rig) { r.touch("worker.ign") }, "worker.ign", 1},
		{"a new machine for a master", func(r *rig) {
			r.platform.cluster.change.NewMachine = []string{"kernelArguments"}
			r.replace(configFile, "replicas: 3", "replicas: 3, snippets: [a.yaml]")
		}, "kernelArguments", 3},
		{"a pool that the node API does not reach", func(r *rig) {
			r.platform.cluster.away = map[string]bool{"worker-0": true, "worker-1": true}
			r.replace("a.yaml", "/etc/a", "/etc/b")
		}, "must reach TCP port 19531", 6},
		{"machines that are gone", func(r *rig) { r.platform.machines = nil }, "Run `restore cluster`", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := running(t)
			r.events()
			test.change(r)
			before := r.snapshot()
			err := r.create(Cluster)
			require.ErrorContains(t, err, test.refused)
			assert.Equal(t, test.code, ExitCode(err))
			assert.Equal(t, before, r.snapshot())
			assert.Empty(t, r.events())
		})
	}
}

func TestAFailedChangeStopsAndCanBeUndone(t *testing.T) {
	r := running(t)
	r.events()
	config := r.read(configFile)
	r.write(configFile, config+"kubernetes: {featureGates: {A: true}}\n")
	r.platform.cluster.rejects = "master-1"
	require.Equal(t, 6, ExitCode(r.create(Cluster)))
	require.Equal(t, []string{"update master-0", "update master-1"}, r.events())

	r.write(configFile, config)
	r.mustCreate(Cluster)
	assert.Equal(t, []string{"update master-0", publishPools}, r.events())
}

func TestAMasterIsUpdatedOnlyWithQuorumToSpare(t *testing.T) {
	r := running(t)
	r.events()
	r.write(configFile, r.read(configFile)+"kubernetes: {featureGates: {A: true}}\n")
	r.platform.cluster.change.Restarts, r.platform.cluster.away["master-2"] = []string{"etcd.service"}, true
	node := r.infraID() + "-master-2"
	_, err := r.platform.cluster.kube.CoreV1().Nodes().Patch(t.Context(), node, types.MergePatchType, []byte(`{"status": {"conditions": []}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	r.events()
	r.timeout = 3 * time.Second
	require.ErrorContains(t, r.create(Cluster), "too few other masters are healthy: "+node+" does not answer")
	assert.Empty(t, r.events())
}

func TestADrainThatWasCutShortIsResumedOrUndone(t *testing.T) {
	for replicas, outcome := range map[string]string{"replicas: 1": "delete worker-1", "replicas: 2": "uncordon worker-1"} {
		r := running(t)
		r.replace(configFile, "replicas: 2", "replicas: 1")
		r.platform.cluster.stuck, r.timeout = true, 3*time.Second
		require.ErrorContains(t, r.create(Cluster), "while draining")
		require.Len(t, r.platform.machines, 5)

		r.platform.cluster.stuck, r.timeout = false, 0
		r.replace(configFile, "replicas: 1", replicas)
		r.mustCreate(Cluster)
		assert.Contains(t, r.events(), outcome)
	}
}

func TestACopyThatIsBehindChangesNothing(t *testing.T) {
	r := running(t)
	original, stale := r.dir.Path, r.copyDir(t)
	r.replace(configFile, "replicas: 2", "replicas: 3")
	r.mustCreate(Cluster)
	r.events()

	r.dir.Path = stale
	before := r.snapshot()
	err := r.create(Cluster)
	require.ErrorContains(t, err, "--take-over")
	assert.Regexp(t, `last changed at \d{4}-.* UTC, from .*:`+regexp.QuoteMeta(original), err.Error())
	assert.Equal(t, before, r.snapshot())
	require.Empty(t, r.events())

	require.NoError(t, r.createWith(ClusterOptions{TakeOver: true}))
	assert.Contains(t, r.stderr.String(), "Plan: drain and delete "+r.infraID()+"-worker-2")
	assert.Contains(t, r.events(), "delete worker-2")
	r.mustCreate(Cluster)

	r.dir.Path = original
	require.ErrorContains(t, r.create(Cluster), stale)
	require.NoError(t, r.destroy(DestroyOptions{}))
	assert.Empty(t, r.platform.machines)
}

func TestACopyFromBeforeTheEndOfTheInstall(t *testing.T) {
	for _, when := range []string{"manifests", "machines"} {
		t.Run(when, func(t *testing.T) {
			r := newRig(t)
			r.replace(configFile, "replicas: 1}]", "replicas: 1}]\ncontrolPlane: {replicas: 3}")
			r.mustCreate(Manifests)
			early := r.copyDir(t)
			if when == "machines" {
				r.platform.during = func() { early = r.copyDir(t) }
			}
			r.mustCreate(Cluster)
			r.events()

			r.dir.Path, r.platform.during = early, nil
			require.ErrorContains(t, r.create(Cluster), "last changed at")
			config := r.read(configFile)
			r.replace(configFile, "replicas: 3", "replicas: 1")
			require.Equal(t, 3, ExitCode(r.createWith(ClusterOptions{TakeOver: true})))
			require.Empty(t, r.events())

			r.write(configFile, config)
			require.NoError(t, r.createWith(ClusterOptions{TakeOver: true}))
			r.mustCreate(Cluster)
			assert.Len(t, r.platform.machines, 4)
			assert.True(t, r.platform.provisioned[1].BootstrapGone)
		})
	}
}

func TestOneInstallerAtATime(t *testing.T) {
	r := running(t)
	r.replace(configFile, "replicas: 2", "replicas: 3")
	var held *coordinationv1.Lease
	var during string
	leases := r.platform.cluster.kube.CoordinationV1().Leases(metav1.NamespaceSystem)
	r.platform.during = func() {
		during = r.copyDir(t)
		held, _ = leases.Get(t.Context(), "openshift-install", metav1.GetOptions{})
	}
	r.mustCreate(Cluster)
	r.platform.during = nil

	// As a kill in the middle of the change would have left the cluster and the directory.
	_, err := leases.Update(t.Context(), held, metav1.UpdateOptions{})
	require.NoError(t, err)
	original := r.dir.Path
	r.dir.Path = during
	require.ErrorContains(t, r.createWith(ClusterOptions{TakeOver: true}), "another installer is changing the cluster")
	state := r.read(asset.StateFile)
	r.dir.Path = original
	r.write(asset.StateFile, state)
	r.mustCreate(Cluster)

	r.dir.Path = during
	require.ErrorContains(t, r.create(Cluster), "is behind its cluster")
}

func TestWithNoAPIMachinesAreOnlyStarted(t *testing.T) {
	r := running(t)
	r.events()
	r.replace(configFile, "replicas: 2", "replicas: 0")
	require.ErrorContains(t, r.create(Manifests), "only `create cluster` can apply")
	r.platform.cluster.down, r.platform.stopped, r.platform.failAt = true, true, "api"
	require.ErrorContains(t, r.create(Cluster), "api failed")
	assert.Equal(t, []string{"start machines"}, r.events())

	// With every machine on, the platform gets to repair the way to the API. It is not asked for the worker that is gone.
	r.platform.machines = r.platform.machines[:4]
	require.ErrorContains(t, r.create(Cluster), "api failed")
	assert.Len(t, r.platform.provisioned[1].Machines, 4)
	assert.Empty(t, r.events())
}

func TestEditsDuringAnInstall(t *testing.T) {
	r := newRig(t)
	r.write("manifests/x.yaml", configMap("wrong"))
	r.platform.failAt = "bootstrap"
	require.Error(t, r.create(Cluster))
	r.replace(configFile, "replicas: 1", "replicas: 0")
	require.ErrorContains(t, r.create(Cluster), "only once it has bootstrapped")

	r.write(configFile, testConfig)
	r.write("manifests/x.yaml", configMap("mended"))
	require.Error(t, r.create(Cluster))
	r.platform.failAt = ""
	r.mustCreate(Cluster)
	assert.Contains(t, r.platform.cluster.applied["manifests/x.yaml"], "mended")
}

func TestEditsOutliveTheirFoldersInAChange(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Manifests)
	r.replace(setFile, "replicas: 1", "replicas: 2")
	r.mustCreate(Cluster)
	r.remove(graph.ManifestsFolder, graph.OpenshiftFolder)
	r.write(configFile, testConfig+`pullSecret: '{"auths": {"a.test": {"auth": "YTpi"}}}'`)
	r.mustCreate(Cluster)
	assert.Len(t, r.platform.machines, 3)
}

func TestAConflictEndsWhenTheFileIsMovedAway(t *testing.T) {
	r := running(t)
	r.touch(setFile)
	r.mustCreate(Cluster)
	r.replace(configFile, "replicas: 2", "replicas: 3")
	require.ErrorContains(t, r.create(Cluster), "move "+setFile+" elsewhere")
	r.remove(setFile)
	r.mustCreate(Cluster)
	assert.Len(t, r.platform.machines, 6)
}

func TestAnotherReleaseOnlyScalesUntilTheUpgrade(t *testing.T) {
	r := running(t)
	worker := r.platform.cluster.pools()[1]
	r.useOtherRelease(t.TempDir())
	r.events()
	r.replace(configFile, "replicas: 2", "replicas: 3")
	upgrade := func(i *Installer) error { return i.UpgradeCluster(t.Context(), ClusterOptions{}) }
	require.ErrorContains(t, r.run(upgrade), "not applied yet: install-config.yaml: compute[0].replicas")
	r.mustCreate(Cluster)
	assert.Equal(t, []string{publishPools, "make worker-2", "put manifests/cluster-config.yaml", "put " + schedulerFile}, r.events())
	assert.Equal(t, worker.Config, r.platform.cluster.pools()[1].Config)

	r.replace("a.yaml", "/etc/a", "/etc/b")
	require.ErrorContains(t, r.create(Cluster), "These edits need `upgrade cluster` first: a.yaml")
	r.write("a.yaml", snippet)

	r.platform.cluster.change.Components, r.platform.cluster.rejects = []string{api.AgentComponent}, "worker-1"
	require.ErrorContains(t, r.run(upgrade), "Run `upgrade cluster` again")
	assert.Equal(t, "put "+graph.AgentRightsFile, r.events()[0])
	require.ErrorContains(t, r.create(Cluster), "run `upgrade cluster`")
	r.platform.cluster.rejects = ""
	require.NoError(t, r.run(upgrade))
	assert.Subset(t, r.events(), []string{"update worker-1", "update worker-2"})
	assert.NotEqual(t, worker.Revision, r.platform.cluster.pools()[1].Revision)
	r.mustCreate(Cluster)
	assert.Empty(t, r.events())
}

func TestStaleIgnitionFilesAreNamed(t *testing.T) {
	r := newRig(t)
	stale := func() (names []string) {
		require.NoError(t, r.run(func(i *Installer) error {
			store, err := asset.Read(r.dir)
			require.NoError(t, err)
			_, names, err = workdir.Unapplied(i.env, store)
			return err
		}))
		return names
	}
	r.mustCreate(IgnitionConfigs)
	require.Empty(t, stale())
	r.write("manifests/x.yaml", configMap("x"))
	require.Equal(t, []string{graph.BootstrapFile}, stale())
	r.mustCreate(Manifests)
	require.Equal(t, []string{graph.BootstrapFile}, stale())
	r.replace(configFile, "example.test", "other.test")
	require.Equal(t, []string{graph.BootstrapFile, "master.ign", "worker.ign"}, stale())
	r.mustCreate(IgnitionConfigs)
	require.Empty(t, stale())
}

func TestAWorkerCannotPassForAMaster(t *testing.T) {
	r := running(t)
	claim := fmt.Appendf(nil, `{"metadata": {"labels": {%q: "master"}}}`, api.PoolLabel)
	_, err := r.platform.cluster.kube.CoreV1().Nodes().Patch(t.Context(), r.infraID()+"-worker-0", types.MergePatchType, claim, metav1.PatchOptions{})
	require.NoError(t, err)
	r.replace(configFile, "replicas: 3", "replicas: 3, snippets: [a.yaml]")
	r.mustCreate(Cluster)
	assert.Contains(t, r.stderr.String(), "master-2")
	assert.NotContains(t, r.events(), "update worker-0")
}

func TestUndoingReplacesAWorkerThatNeverJoined(t *testing.T) {
	r := running(t)
	cluster, broken := r.platform.cluster, r.infraID()+"-worker-0"
	cluster.change.NewMachine = []string{"storage.disks"}
	r.replace("a.yaml", "/etc/a", "/etc/b")
	r.platform.during = func() {
		if slices.Contains(cluster.events, "delete worker-0") {
			_ = cluster.kube.Tracker().Delete(nodes, "", broken)
		}
	}
	r.timeout = 3 * time.Second
	require.ErrorContains(t, r.create(Cluster), broken+" is not Ready")

	r.events()
	r.platform.during, r.timeout = nil, 0
	r.write("a.yaml", snippet)
	r.mustCreate(Cluster)
	assert.Contains(t, r.events(), "delete worker-0")
}
