package install

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/status"
)

var keep = flag.String("keep", "", "write a finished directory to testdata/released under this name")

// Each fixture is the directory of a finished cluster as a release wrote it, and never changes. Its keys were never used.
func TestDirectoriesOfEarlierReleasesOpen(t *testing.T) {
	if *keep != "" {
		r := newRig(t)
		r.write("manifests/mine.yaml", configMap("mine"))
		r.mustCreate(Cluster)
		require.NoError(t, r.rotate("encryption-key"))
		r.remove(graph.BootstrapFile)
		var archive txtar.Archive
		for _, name := range r.names() {
			// The archive ends each file with a newline, so each gets one to take off again.
			archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(r.read(name) + "\n")})
		}
		require.NoError(t, os.WriteFile("testdata/released/"+*keep+".txtar", txtar.Format(&archive), 0o644))
	}

	fixtures, err := filepath.Glob("testdata/released/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			archive, err := txtar.ParseFile(fixture)
			require.NoError(t, err)
			r := newRig(t)
			for _, file := range archive.Files {
				r.write(file.Name, strings.TrimSuffix(string(file.Data), "\n"))
			}
			r.platform.machines = []string{r.infraID() + "-master-0", r.infraID() + "-worker-0"}
			r.platform.cluster, r.platform.stopped = newFakeCluster(), true
			require.NoError(t, r.platform.cluster.setPools([]api.Pool{{Name: "master", Replicas: 1}, {Name: "worker", Replicas: 1, Config: []byte(`"as released"`)}}))
			r.useOtherRelease(t.TempDir())
			before := r.snapshot()

			require.NoError(t, r.run(func(i *Installer) error {
				store, err := asset.Read(r.dir)
				require.NoError(t, err)
				require.True(t, store.Finished())
				changed, err := status.ChangedFiles(i.env, store)
				require.Equal(t, []asset.Entry{{Path: graph.BootstrapFile, Status: asset.Lost}, {Path: "manifests/mine.yaml", Status: asset.Added}}, changed)
				return err
			}))
			r.mustCreate(Manifests)
			r.mustCreate(Cluster)
			require.Equal(t, before, r.snapshot())
			require.Equal(t, []string{"start machines"}, r.events())

			r.replace(configFile, "replicas: 1", "replicas: 2")
			r.mustCreate(Cluster)
			require.Contains(t, r.events(), "make worker-1")
			require.Equal(t, api.Pool{Name: "worker", Replicas: 2, Config: []byte(`"as released"`)}, r.platform.cluster.pools()[1])

			require.NoError(t, r.destroy(DestroyOptions{}))
			require.Empty(t, r.platform.machines)
			require.Equal(t, []string{configFile, "manifests/mine.yaml"}, r.names())
		})
	}
}
