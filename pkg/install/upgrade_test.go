package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/releasetest"
)

// minors writes a stand-in release for each, and returns a function that picks one for the next upgrade.
func minors(t *testing.T, names ...string) func(r *rig, minor string, reversible bool) error {
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, releasetest.WriteMinor(filepath.Join(dir, name), name))
	}
	return func(r *rig, minor string, reversible bool) error {
		config, _, _ := strings.Cut(r.read(configFile), "kubernetes:")
		r.write(configFile, config+"kubernetes: {version: "+minor+"}\n")
		return r.run(func(i *Installer) error {
			return i.UpgradeCluster(t.Context(), ClusterOptions{Release: filepath.Join(dir, minor), Reversible: reversible})
		})
	}
}

func (r *rig) rollback() error {
	return r.run(func(i *Installer) error { return i.RollbackCluster(r.t.Context(), ClusterOptions{}) })
}

// releases returns what each node has.
func (f *fakeCluster) releases(t require.TestingT) (all []api.Release) {
	list, err := f.kube.Tracker().List(nodes, corev1.SchemeGroupVersion.WithKind("Node"), "")
	require.NoError(t, err)
	for _, node := range list.(*corev1.NodeList).Items {
		agent, err := f.staged[node.Annotations[api.RevisionAnnotation]].Agent()
		require.NoError(t, err)
		all = append(all, agent.Release)
	}
	return all
}

// requireSkewPolicy checks that no component is newer than any API server, by its program or by the minor that it behaves as.
func requireSkewPolicy(t require.TestingT, all []api.Release) {
	for _, master := range all {
		server, isMaster := master.Component("kube-apiserver")
		for _, node := range all {
			for _, c := range node.Components {
				if isMaster && strings.HasPrefix(c.Name, "kube") && c.Name != server.Name && c.Name != "kubectl" {
					require.GreaterOrEqual(t, versions.MinorsApart(c.Version, server.Version), 0, c.Name)
					require.GreaterOrEqual(t, versions.MinorsApart(cmp.Or(c.Emulates, c.Version), cmp.Or(server.Emulates, server.Version)), 0, c.Name)
				}
			}
		}
	}
}

// attempt is a command, and the node that refuses its revisions meanwhile.
type attempt struct{ Command, Rejects string }

// requireSafe runs the attempts and then a plain upgrade, and checks the whole cluster after each node's update.
func requireSafe(t require.TestingT, r *rig, upgrade func(*rig, string, bool) error, attempts []attempt) {
	cluster := r.platform.cluster
	var served bool
	cluster.afterApply = func() {
		all := cluster.releases(t)
		requireSkewPolicy(t, all)
		now := slices.ContainsFunc(all, func(r api.Release) bool {
			server, _ := r.Component("kube-apiserver")
			return versions.MinorOf(server.Version) == "1.35" && server.Emulates == ""
		})
		require.True(t, now || !served, "an API server has gone back from the formats of 1.35")
		served = now
	}
	for _, a := range attempts {
		if cluster.rejects = a.Rejects; a.Command == "rollback" {
			_ = r.rollback()
		} else {
			_ = upgrade(r, "1.35", a.Command == "reversible")
		}
	}
	cluster.rejects = ""
	require.NoError(t, upgrade(r, "1.35", false))
	for _, release := range cluster.releases(t) {
		require.Equal(t, "1.35.12", release.Version)
	}
	require.True(t, served)
}

func TestNoOrderOfCommandsAndFailuresBreaksTheSkewPolicy(t *testing.T) {
	upgrade := minors(t, "1.35")
	for _, attempts := range [][]attempt{
		{{"reversible", ""}, {"plain", "master-0"}, {"rollback", ""}},
		{{"plain", "master-0"}, {"rollback", "worker-1"}, {"reversible", ""}, {"rollback", ""}},
		{{"reversible", "master-2"}, {"rollback", "master-1"}, {"reversible", ""}},
	} {
		requireSafe(t, running(t), upgrade, attempts)
	}
	seedRapid(t)
	rapid.Check(t, func(rt *rapid.T) {
		requireSafe(rt, running(t), upgrade, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) attempt {
			return attempt{
				rapid.SampledFrom([]string{"plain", "reversible", "rollback"}).Draw(t, "command"),
				rapid.SampledFrom([]string{"", "master-0", "master-1", "worker-1"}).Draw(t, "rejects"),
			}
		}), 3, 5).Draw(rt, "attempts"))
	})
}

func TestAnOlderCopyTakesOverWithTheClustersRelease(t *testing.T) {
	upgrade, r := minors(t, "1.35"), running(t)
	stale := r.copyDir(t)
	require.NoError(t, upgrade(r, "1.35", false))
	r.dir.Path = stale
	r.events()
	require.NoError(t, r.createWith(ClusterOptions{TakeOver: true}))
	assert.NotContains(t, r.events(), "update master-0")
	r.mustCreate(Cluster)
	assert.Empty(t, r.events())
}

func TestUpgradeRefusesARemovedAPIThatIsInUse(t *testing.T) {
	upgrade, r := minors(t, "1.35"), running(t)
	r.events()
	line := `apiserver_requested_deprecated_apis{group="storage.k8s.io",removed_release="%s",resource="volumeattributesclasses",subresource="",version="v1alpha1"} 1`
	r.platform.cluster.metrics = fmt.Sprintf(line, "1.35")
	require.ErrorContains(t, upgrade(r, "1.35", false), "a client uses volumeattributesclasses of storage.k8s.io/v1alpha1")
	assert.Empty(t, r.events())
	r.platform.cluster.metrics = fmt.Sprintf(line, "1.36")
	require.NoError(t, upgrade(r, "1.35", false))
	assert.Contains(t, r.rollback().Error(), "snapshots/etcd-1.34.3-")
}

func TestAnAgentGoesBackOnlyWithTheConfigThatItHad(t *testing.T) {
	r := running(t)
	pools := r.platform.cluster.pools()
	r.useOtherRelease(t.TempDir())
	require.NoError(t, r.run(func(i *Installer) error { return i.UpgradeCluster(t.Context(), ClusterOptions{}) }))
	r.replace("a.yaml", "/etc/a", "/etc/b")
	r.replace(configFile, "replicas: 2", "replicas: 3")
	r.mustCreate(Cluster)
	require.ErrorContains(t, r.rollback(), "edited since the upgrade: snippets")

	r.write("a.yaml", snippet)
	r.mustCreate(Cluster)
	r.events()
	require.NoError(t, r.rollback())
	assert.Equal(t, []string{"update worker-0", "update worker-1", "update worker-2", "update master-0"}, r.events()[:4])
	assert.Equal(t, pools[0].Revision, r.platform.cluster.pools()[0].Revision)
	assert.Nil(t, r.platform.cluster.pools()[0].Config, "the masters' revision is in no Secret")
	require.ErrorContains(t, r.rollback(), "no upgrade")
}
