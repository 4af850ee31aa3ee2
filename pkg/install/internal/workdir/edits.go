package workdir

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
)

// largestChecked spares us parsing a bootstrap.ign that carries the release, which takes a gigabyte.
const largestChecked = 16 << 20

// IdentityFiles serve only the cluster that they were made for.
var IdentityFiles = []string{
	graph.BootstrapFile, api.MasterPool + graph.IgnitionSuffix, graph.WorkerPool + graph.IgnitionSuffix, graph.KubeconfigFile, graph.CAFile, graph.PasswordFile, graph.MetadataFile,
}

// CheckForeignFiles stops a second identity from being made beside the files of a first.
func CheckForeignFiles(env *command.Env, store *asset.Store) error {
	found := slices.Clone(IdentityFiles)
	for name, purpose := range manifests.BuiltIn() {
		if purpose.Identity && !store.Has(graph.ManifestsID) {
			found = append(found, name)
		}
	}
	found = slices.DeleteFunc(slices.Sorted(slices.Values(found)), func(name string) bool { return !env.Dir.Has(name) })
	switch {
	case store.Has(graph.MetadataID) || len(found) == 0:
		return nil
	case slices.Contains(found, graph.MetadataFile):
		var source string
		if env.Dir.Has(asset.StateCopy) {
			source = " from " + asset.StateCopy
		}
		return fmt.Errorf("%s names a cluster for which there is no state in %s, and a new identity would orphan that cluster. "+
			"Put the state file back%s, run `destroy cluster`, or use another directory", graph.MetadataFile, asset.StateFile, source)
	}
	return fmt.Errorf("%s came from an install for which there is no state in %s; move that elsewhere, or use another directory",
		strings.Join(found, ", "), asset.StateFile)
}

func ReportEdits(env *command.Env, entries []asset.Entry) {
	paths := map[asset.Status][]string{}
	for _, entry := range entries {
		paths[entry.Status] = append(paths[entry.Status], entry.Path)
	}
	WarnOfEdits(env, entries)
	for _, status := range []asset.Status{asset.Edited, asset.Added, asset.Removed} {
		if len(paths[status]) > 0 {
			env.Log.Infof("Keeping what you %s: %s", status, output.Summarize(paths[status]))
		}
	}
	if len(paths[asset.Lost]) > 0 {
		env.Log.Infof("Gone, and restored by the stage that needs them: %s", output.Summarize(paths[asset.Lost]))
	}
}

// WarnOfEdits names the edits to built-in manifests that may not do what the user hopes.
func WarnOfEdits(env *command.Env, entries []asset.Entry) {
	builtIn := manifests.BuiltIn()
	for _, entry := range entries {
		switch purpose, ours := builtIn[entry.Path]; {
		case entry.Status == asset.Added && ours:
			env.Log.Warnf("%s takes the place of a generated file, and may not agree with %s; remove it to have it generated", entry.Path, installconfig.FileName)
		case purpose.Needed && (entry.Status == asset.Removed || entry.Status == asset.Edited && holdsNothing(env, entry.Path)):
			env.Log.Warnf("The install cannot complete without %s, unless your own manifests bring the same objects", entry.Path)
		case entry.Status == asset.Edited && purpose.Record:
			env.Log.Warnf("%s is a record: it goes into the cluster as edited, but the cluster is built from %s", entry.Path, installconfig.FileName)
		}
	}
}

// holdsNothing reports whether all of a manifest is commented out. A file that cannot be read is reported later.
func holdsNothing(env *command.Env, name string) bool {
	data, readErr := input.ReadFile(env.Dir.Join(name), input.MaxFile)
	objects, err := manifests.Parse(api.File{Path: name, Data: data})
	return readErr == nil && err == nil && len(objects) == 0
}

// CheckStrays keeps a file that was meant as a manifest from being left out in silence.
func CheckStrays(env *command.Env) error {
	names, err := env.Dir.List(graph.TemplatesFolder, graph.ManifestsFolder, graph.OpenshiftFolder)
	var ignored []string
	for _, name := range names {
		switch info, err := os.Stat(env.Dir.Join(name)); {
		case err == nil && info.IsDir() && !manifests.IsManifest(name):
			env.Log.Warnf("Ignoring %s: it is a link to a folder, which kubectl does not follow either; link to the files in it, or copy it", name)
		case !manifests.IsManifest(name):
			ignored = append(ignored, name)
		case !env.Dir.Has(name):
			return fmt.Errorf("%s is a link to a file that does not exist; correct the link or remove it", name)
		}
	}
	if ignored != nil {
		env.Log.Warnf("Ignoring %s: a manifest's name ends in .yaml, .yml or .json", output.Summarize(ignored))
	}
	return err
}

func CheckIgnition(env *command.Env, name string) error {
	file, err := input.Open(env.Dir.Join(name))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() >= largestChecked {
		return err
	}
	if err := ignition.Validate(file); err != nil {
		return fmt.Errorf("%s: %w\nCorrect it, or remove it and run `create ignition-configs`", name, err)
	}
	return nil
}
