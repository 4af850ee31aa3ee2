package install

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/manifests"
)

func seedRapid(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
		}
	}
}

// TestAnySequence runs random stages, edits and removals. Flags choose other
// sequences, as in `go test -run AnySequence -rapid.seed=7 -rapid.checks=1000`.
func TestAnySequence(t *testing.T) {
	seedRapid(t)
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(scratch, "")
		require.NoError(t, err)
		defer os.RemoveAll(dir)
		u := &user{rig: newRigIn(t, dir), written: map[string]string{configFile: testConfig}, removed: map[string]bool{}}
		t.Repeat(map[string]func(*rapid.T){
			"create":       u.runStage,
			"create too":   u.runStage,
			"reconfigure":  u.reconfigure,
			"edit":         u.edit,
			"add":          u.add,
			"remove":       u.removeFile,
			"remove stage": u.removeStage,
			"destroy":      u.destroyAll,
			"":             u.checkNothingIsLost,
		})
	})
}

// user remembers what a person did in a directory, and holds the installer to it.
type user struct {
	*rig
	// written has the content of each file that the user edited or added, and has not removed.
	written map[string]string
	removed map[string]bool
	// touched has every file that the user ever wrote or removed.
	touched []string
	// identity has each random value as it was first seen.
	identity map[string]string
}

func (u *user) put(name, text string) {
	u.write(name, text)
	u.written[name], u.touched = text, append(u.touched, name)
	delete(u.removed, name)
}

func (u *user) pick(t *rapid.T, wanted func(name string) bool) string {
	names := slices.DeleteFunc(u.names(), func(name string) bool { return !wanted(name) || strings.HasPrefix(name, "destroyed-") })
	if len(names) == 0 {
		t.Skip("no such file")
	}
	return rapid.SampledFrom(names).Draw(t, "file")
}

func isManifest(name string) bool {
	return strings.HasPrefix(name, graph.ManifestsFolder+"/") || strings.HasPrefix(name, graph.OpenshiftFolder+"/")
}

func (u *user) reconfigure(t *rapid.T) {
	u.put(configFile, strings.NewReplacer(
		"example", rapid.SampledFrom([]string{"example", "other"}).Draw(t, "domain"),
		"replicas: 1", fmt.Sprint("replicas: ", rapid.IntRange(0, 2).Draw(t, "workers")),
	).Replace(testConfig))
}

func (u *user) edit(t *rapid.T) {
	name := u.pick(t, func(name string) bool {
		return manifests.IsManifest(name) && strings.Contains(name, "/") || strings.HasSuffix(name, graph.IgnitionSuffix)
	})
	u.put(name, u.read(name)+"\n")
}

func (u *user) add(t *rapid.T) {
	name := rapid.SampledFrom([]string{"manifests/a.yaml", "openshift/b.yml", "manifests/deep/c.yaml"}).Draw(t, "file")
	u.put(name, configMap(rapid.StringMatching(`x[a-c]`).Draw(t, "name")))
}

func (u *user) removeFile(t *rapid.T) {
	name := u.pick(t, func(name string) bool { return name != asset.StateFile && !strings.Contains(name, "master-machines") })
	if name == configFile && !u.dir.Has(asset.StateFile) {
		t.Skip("nothing could bring it back")
	}
	u.remove(name)
	delete(u.written, name)
	u.touched = append(u.touched, name)
	if isManifest(name) && u.dir.Has(machines.FilePrefix+"master-machines-0.yaml") {
		u.removed[name] = true
	}
}

func (u *user) removeStage(*rapid.T) {
	u.remove(graph.ManifestsFolder, graph.OpenshiftFolder)
	maps.DeleteFunc(u.written, func(name, _ string) bool { return isManifest(name) })
	clear(u.removed)
}

func (u *user) runStage(t *rapid.T) {
	stage := rapid.SampledFrom([]Stage{Manifests, IgnitionConfigs, ManifestTemplates, InstallConfig, Cluster}).Draw(t, "stage")
	before := u.snapshot()
	if err := u.create(stage); err != nil {
		require.Regexp(t, `^(you edited|the cluster's machines exist|bootstrap.ign is gone)`, err.Error())
		require.True(t, slices.ContainsFunc(u.touched, func(name string) bool { return strings.Contains(err.Error(), name) }), err)
		after := u.snapshot()
		if _, had := before[configFile]; !had {
			delete(after, configFile)
		}
		require.Equal(t, before, after, "a refusal touches nothing")
		return
	}
	after := u.snapshot()
	u.mustCreate(stage)
	require.Equal(t, after, u.snapshot(), "running a stage again changes no byte")

	u.checkNothingIsLost(t)
	u.checkIdentity()
	u.checkNothingIsFalselyDirty()
	wanted := slices.DeleteFunc(u.names(), func(name string) bool { return !isManifest(name) || machines.IsFile(name) })
	if stage == Cluster {
		require.ElementsMatch(t, wanted, slices.Collect(maps.Keys(u.platform.cluster.applied)), "the cluster has what is in the folders")
	} else if stage == IgnitionConfigs && u.written[graph.BootstrapFile] == "" && len(u.platform.machines) == 0 {
		require.ElementsMatch(t, wanted, slices.Collect(maps.Keys(u.applied())), "the cluster gets what is in the folders")
	}
}

func (u *user) destroyAll(t *rapid.T) {
	require.NoError(t, u.destroy(DestroyOptions{}))
	require.Empty(t, u.platform.machines)
	left := u.snapshot()
	for name, text := range u.written {
		if _, stayed := left[name]; !stayed {
			moved := slices.ContainsFunc(u.names(), func(aside string) bool { return strings.HasSuffix(aside, "/"+name) && left[aside] == text })
			require.True(t, moved, "%s is lost", name)
			delete(u.written, name)
		}
	}
	for name := range left {
		require.True(t, strings.HasPrefix(name, "destroyed-") || name == configFile || slices.Contains(u.touched, name), "%s is left", name)
	}
	clear(u.removed)
	u.identity = nil
}

func (u *user) checkNothingIsLost(t *rapid.T) {
	for name, text := range u.written {
		require.Equal(t, text, u.read(name), name)
	}
	for name := range u.removed {
		require.NoFileExists(t, u.dir.Join(name))
	}
}

func (u *user) checkIdentity() {
	var state struct {
		Assets map[string]struct{ Value json.RawMessage }
	}
	require.NoError(u.t, json.Unmarshal([]byte(u.read(asset.StateFile)), &state))
	now := map[string]string{}
	for _, id := range []string{graph.IdentityID, graph.PasswordID, "keys", "tokens", "admin-certificate"} {
		if value := state.Assets[id].Value; value != nil {
			now[id] = string(value)
		}
	}
	for id, first := range u.identity {
		require.Equal(u.t, first, now[id], id)
	}
	u.identity = now
}

func (u *user) checkNothingIsFalselyDirty() {
	store, err := asset.Read(u.dir)
	require.NoError(u.t, err)
	entries, err := graph.New(store, nil).Survey()
	require.NoError(u.t, err)
	for _, entry := range entries {
		if entry.Status == asset.Generated {
			delete(u.written, entry.Path) // an edit that the rendering has caught up with is none any more
		} else if entry.Status != asset.Lost {
			require.Contains(u.t, u.touched, entry.Path, entry.Status)
		}
	}
}
