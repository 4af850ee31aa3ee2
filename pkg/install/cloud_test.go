package install

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/terraform"
)

// newCloudRig has a platform that learns its endpoint late, and leaves Terraform's files.
func newCloudRig(t *testing.T) *rig {
	r := newRig(t)
	r.platform.made = platform.Provisioned{Endpoint: "balancer.test", Outputs: []byte(`{"vpc": "vpc-1"}`)}
	r.platform.during = func() {
		for _, name := range []string{terraform.ClusterState, terraform.BootstrapState, api.WorkFolder + "/release.tar"} {
			r.write(name, "{}")
		}
	}
	return r
}

func TestWaitsDialTheEndpoint(t *testing.T) {
	const byName, byEndpoint = "server: https://api.demo.example.test:6443", "server: https://balancer.test:6443"
	for server, unpublished := range map[string]bool{byName: false, byEndpoint: true} {
		r := newCloudRig(t)
		r.platform.made.Unpublished = unpublished
		r.mustCreate(Cluster)
		require.JSONEq(t, `{"vpc": "vpc-1", "apiEndpoint": "balancer.test"}`, r.read(workdir.OutputsFile))
		require.Contains(t, r.platform.watched, byEndpoint)
		require.Contains(t, r.platform.watched, "tls-server-name: api.demo.example.test")
		require.Contains(t, r.read(graph.KubeconfigFile), server)

		r.remove(graph.KubeconfigFile)
		r.mustCreate(Cluster)
		require.Contains(t, r.read(graph.KubeconfigFile), server)

		require.NoError(t, r.destroy(DestroyOptions{}))
		require.Equal(t, []string{configFile}, r.names())
	}
}

func TestTheUsersServerWins(t *testing.T) {
	r := newCloudRig(t)
	r.platform.made.Unpublished = true
	r.mustCreate(IgnitionConfigs)
	r.replace(graph.KubeconfigFile, "api.demo.example.test:6443", "localhost:7443")
	edited := r.read(graph.KubeconfigFile)
	r.mustCreate(Cluster)
	require.Equal(t, edited, r.read(graph.KubeconfigFile))
	require.Contains(t, r.platform.watched, "https://localhost:7443")
}

func TestBootstrapStaysGone(t *testing.T) {
	gone := func(r *rig) bool { return r.platform.provisioned[len(r.platform.provisioned)-1].BootstrapGone }
	for _, failAt := range []string{"provision", "bootstrap", "install"} {
		r := newCloudRig(t)
		r.platform.failAt = failAt
		require.Error(t, r.create(Cluster))
		require.Equal(t, failAt != "install", r.dir.Has(terraform.BootstrapState))
		require.Error(t, r.create(Cluster))
		require.Equal(t, failAt == "install", gone(r), failAt)

		require.NoError(t, r.run(func(i *Installer) error { return i.DestroyBootstrap(t.Context(), DestroyOptions{}) }))
		require.False(t, r.dir.Has(terraform.BootstrapState))
		r.platform.failAt = "provision"
		require.Error(t, r.create(Cluster))
		require.True(t, gone(r), failAt)
	}
}

func TestDryRunLeavesTheConfigOpen(t *testing.T) {
	r := newCloudRig(t)
	var out strings.Builder
	plan := func(i *Installer) error { return i.PlanCluster(t.Context(), &out) }
	require.NoError(t, r.run(plan))
	require.Equal(t, "create "+r.infraID()+"-master-0\n", out.String())
	require.Empty(t, r.platform.provisioned)

	r.platform.failAt = "plan"
	require.Equal(t, 4, ExitCode(r.run(plan)))

	r.replace(configFile, "replicas: 1", "replicas: 2")
	r.mustCreate(Cluster)
	require.Len(t, r.platform.provisioned[0].Machines, 3)
}

func TestTheUsersTerraformStateIsLeftAlone(t *testing.T) {
	r := newCloudRig(t)
	r.write(terraform.ClusterState, "theirs")
	r.mustCreate(IgnitionConfigs)
	require.ErrorContains(t, r.create(Cluster), "did not write terraform.tfstate")
	require.NoError(t, r.destroy(DestroyOptions{}))
	require.Equal(t, "theirs", r.read(terraform.ClusterState))
}

func TestListClusters(t *testing.T) {
	r := newRig(t)
	list := func(format Format) string {
		var out strings.Builder
		require.NoError(t, r.run(func(i *Installer) error { return i.ListClusters(t.Context(), &out, Place{Platform: "local"}, format) }))
		return out.String()
	}
	require.Equal(t, "[]\n", list(JSON))
	r.platform.found = []platform.Found{{InfraID: "old-bcdfg", Created: time.Now().Add(-73 * time.Hour)}, {InfraID: "a-bcdfg"}}
	require.Equal(t, "INFRA ID    AGE\na-bcdfg     unknown\nold-bcdfg   3d1h\n", list(""))
}
