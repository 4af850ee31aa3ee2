package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
)

func TestDestroyKeepsTheUsersFiles(t *testing.T) {
	const secretFile = "openshift/99_kubeadmin-password-secret.yaml"
	r := newRig(t)
	r.write("bin/kubectl", "the user's own")
	r.write("manifests/mine.yaml", configMap("mine"))
	r.mustCreate(Manifests)
	for _, name := range []string{schedulerFile, setFile, secretFile} {
		r.touch(name)
	}
	r.mustCreate(IgnitionConfigs)
	r.touch("worker.ign")
	r.mustCreate(Cluster)
	old := r.infraID()

	require.NoError(t, r.destroy(DestroyOptions{}))
	require.Empty(t, r.platform.machines)
	aside := "destroyed-" + old
	require.Contains(t, r.stderr.String(), r.dir.Join(aside))
	require.Contains(t, r.stderr.String(), "Uninstallation complete!")
	require.ElementsMatch(t, []string{
		configFile, "bin/kubectl", "manifests/mine.yaml", schedulerFile,
		aside + "/worker.ign", aside + "/" + setFile, aside + "/" + secretFile,
	}, r.names())
	require.NoDirExists(t, r.dir.Join("auth"))

	require.NoError(t, r.destroy(DestroyOptions{}))
	r.mustCreate(Cluster)
	require.NotEqual(t, old, r.infraID())
	require.Contains(t, r.applied(), "manifests/mine.yaml")
}

func TestDestroyFromACopyThatHasOnlyManifests(t *testing.T) {
	r := newRig(t)
	r.mustCreate(Manifests)
	first, second := r.copyDir(t), r.copyDir(t)
	r.mustCreate(Cluster)

	r.dir.Path, r.platform.failAt = first, "list"
	require.NoError(t, r.destroy(DestroyOptions{}))
	require.Contains(t, r.stderr.String(), "a copy of this directory may have made")
	require.Len(t, r.platform.machines, 2)

	r.dir.Path, r.platform.failAt = second, ""
	require.NoError(t, r.destroy(DestroyOptions{}))
	require.Empty(t, r.platform.machines)
	require.Equal(t, []string{configFile}, r.names())
}

func TestDestroyWithWhatIsLeft(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*rig)
		byID   bool
	}{
		{name: "no config", change: func(r *rig) { r.remove(configFile) }},
		{name: "no metadata", change: func(r *rig) { r.remove(graph.MetadataFile) }},
		{name: "no state", change: func(r *rig) { r.remove(asset.StateFile) }},
		{name: "a damaged state", change: func(r *rig) { r.write(asset.StateFile, "{") }},
		{name: "minimal metadata", change: func(r *rig) { r.write(graph.MetadataFile, "\uFEFF"+`{"infraID": "`+r.infraID()+`", "local": {}}`) }},
		{name: "neither, and the infra ID", change: func(r *rig) { r.remove(graph.MetadataFile, asset.StateFile) }, byID: true},
		{name: "both damaged, and the infra ID", byID: true, change: func(r *rig) {
			r.write(graph.MetadataFile, "{")
			r.write(asset.StateFile, "{")
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.mustCreate(Cluster)
			old, options := r.infraID(), DestroyOptions{}
			if test.byID {
				options = DestroyOptions{InfraID: old, Place: Place{Platform: "local"}}
			}
			test.change(r)
			require.NoError(t, r.destroy(options))
			require.Empty(t, r.platform.machines)

			r.mustCreate(Cluster)
			for name, text := range r.snapshot() {
				require.True(t, strings.HasPrefix(name, "destroyed-") || !strings.Contains(text, old), name)
			}
		})
	}
}

func TestDestroyThatChangesNothing(t *testing.T) {
	metadata := func(text string) func(*rig) { return func(r *rig) { r.write(graph.MetadataFile, text) } }
	var listing strings.Builder
	for _, test := range []struct {
		name    string
		change  func(*rig)
		options DestroyOptions
		err     string
	}{
		{name: "a dry run", change: func(*rig) {}, options: DestroyOptions{DryRun: &listing}},
		{name: "another cluster by ID", change: func(*rig) {}, options: DestroyOptions{InfraID: "other-x", Place: Place{Platform: "local"}}},
		{name: "another cluster's metadata", change: metadata(`{"infraID": "other-x", "local": {}}`)},
		{name: "a failed listing", change: func(r *rig) { r.platform.failAt = "list" }, err: "list failed"},
		{name: "a platform that we lack", change: metadata(`{"infraID": "x", "azure": {}, "customFeatureSet": {}}`), err: "does not have platform azure"},
		{name: "two platforms", change: metadata(`{"infraID": "x", "aws": {}, "local": {}}`), err: "not aws and local"},
		{name: "no platform", change: metadata(`{"infraID": "x", "local": null}`), err: "yourself"},
		{name: "no infra ID", change: metadata(`{"local": {}}`), err: "infraID"},
		{name: "a path for an infra ID", change: metadata(`{"infraID": "../x", "local": {}}`), err: "infraID"},
		{name: "damaged metadata", change: metadata(`{"infraID`), err: "metadata.json: not a JSON object"},
		{name: "no metadata and a damaged state", err: "--infra-id", change: func(r *rig) {
			r.remove(graph.MetadataFile)
			r.write(asset.StateFile, "{")
		}},
		{name: "no metadata and no state", err: "--infra-id", change: func(r *rig) { r.remove(graph.MetadataFile, asset.StateFile) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t)
			r.mustCreate(Cluster)
			test.change(r)
			before := r.snapshot()
			if err := r.destroy(test.options); test.err == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, test.err)
				require.Equal(t, 1, ExitCode(err))
			}
			require.Len(t, r.platform.machines, 2)
			require.Equal(t, before, r.snapshot())
		})
	}
	require.Regexp(t, `^machine demo-.*-master-0\nmachine demo-.*-worker-0\n$`, listing.String())
}
