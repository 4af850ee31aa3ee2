package install

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
)

// The CAs and the service-account key need real nodes, and are rotated in test/recover.

func (r *rig) rotate(only ...string) error {
	return r.run(func(i *Installer) error { return i.RotateCredentials(r.t.Context(), RotateOptions{Only: only}) })
}

func (r *rig) workerToken() string {
	return regexp.MustCompile(`"Bearer (\w+)"`).FindStringSubmatch(r.read("worker.ign"))[1]
}

func (f *fakeCluster) accepts(token string) bool {
	workers := f.pools()[1]
	return api.HashToken(token) == workers.TokenHash || api.HashToken(token) == workers.StandbyTokenHash
}

func TestWorkersCanJoinThroughoutARotation(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Cluster)
	cluster, old, kubeconfig := r.platform.cluster, r.workerToken(), r.read(graph.KubeconfigFile)
	check := func() {
		assert.True(t, cluster.accepts(r.workerToken()), "that of the pointer config")
		published, err := revision.Revision(cluster.pools()[1].Config).Agent()
		require.NoError(t, err)
		assert.True(t, cluster.accepts(published.Token), "that of the published revision")
	}
	cluster.afterApply, r.platform.during = check, check

	cluster.rejects = "worker-0"
	require.ErrorContains(t, r.rotate("pool-tokens"), "Run `rotate credentials --only pool-tokens` again")
	require.ErrorContains(t, r.rotate(), "run `rotate credentials --only pool-tokens` first")
	require.ErrorContains(t, r.rollback(), "a rotation has not ended")
	// It goes on with the step, and begins no other.
	cluster.rejects = ""
	r.mustCreate(Cluster)
	assert.True(t, cluster.accepts(old))

	require.NoError(t, r.rotate("pool-tokens"))
	check()
	assert.False(t, cluster.accepts(old))
	assert.Equal(t, kubeconfig, r.read(graph.KubeconfigFile))
	assert.NotContains(t, r.stderr.String(), r.workerToken())
	assert.Contains(t, r.read(asset.StateFile), `"format": 3`)
}

func TestANodeThatIsAwayKeepsTheOldTokenValid(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Cluster)
	cluster, old := r.platform.cluster, r.workerToken()
	worker, err := cluster.node(r.infraID() + "-worker-0")
	require.NoError(t, err)
	worker.Status.Conditions, cluster.away["worker-0"] = nil, true
	require.NoError(t, cluster.kube.Tracker().Update(nodes, worker, ""))
	require.ErrorContains(t, r.rotate("pool-tokens"), "do not answer: "+worker.Name+". The cluster still accepts the old credentials")
	assert.True(t, cluster.accepts(old))
}

func TestARotationKeepsEditedFiles(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Cluster)
	r.touch(graph.KubeconfigFile)
	before := r.snapshot()
	require.ErrorContains(t, r.rotate(), "must write auth/kubeconfig again")
	assert.Equal(t, before, r.snapshot())

	r.remove(graph.KubeconfigFile)
	r.write("manifests/mine.yaml", configMap("mine"))
	require.ErrorContains(t, r.rotate(), "these edits are not applied yet: manifests/mine.yaml")
	r.mustCreate(Cluster)
	require.NoError(t, r.rotate("kubeadmin-password"))
	assert.NotEqual(t, before[graph.PasswordFile], r.read(graph.PasswordFile))
	_, secret, _ := strings.Cut(r.read(graph.PasswordFile), ".")
	assert.Contains(t, r.platform.cluster.applied["openshift/99_kubeadmin-password-secret.yaml"], secret)
}

func TestACopyFromBeforeARotationCannotTakeOver(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Cluster)
	before := r.snapshot()
	require.NoError(t, r.rotate("encryption-key"))
	for name, text := range before {
		r.write(name, text)
	}
	err := r.run(func(i *Installer) error { return i.CreateCluster(t.Context(), ClusterOptions{TakeOver: true}) })
	require.ErrorContains(t, err, "this directory has those from before")
}
