package workdir

import (
	"maps"
	"path"
	"slices"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/installconfig"
)

// hostsFolder has the records of `serve`, without which it would install the machines again.
const hostsFolder = "hosts"

// Files lists those that the installer reads or has written, and that exist. A snippet may lie outside the directory.
func Files(env *command.Env, store *asset.Store) ([]string, error) {
	names, err := env.Dir.List(hostsFolder, graph.TemplatesFolder, graph.ManifestsFolder, graph.OpenshiftFolder)
	if err != nil {
		return nil, err
	}
	entries, err := graph.New(store, nil).Survey()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		names = append(names, entry.Path)
	}
	snippets, err := asset.Recall[graph.Snippets](store, graph.SnippetsID)
	if err != nil {
		return nil, err
	}
	// An edit that is not applied yet may name others. A config that does not parse names those before its fault.
	text, _ := installconfig.Read(env.Dir.Path)
	defaults, err := Defaults(store)
	_, edited, _, _ := parse(env, defaults, text)
	names = slices.Concat(names, slices.Collect(maps.Keys(snippets)), slices.Collect(maps.Keys(edited)),
		ProvisioningFiles(env), []string{installconfig.FileName, asset.StateFile})
	for n, name := range names {
		names[n] = path.Clean(name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !env.Dir.Has(name) }), err
}
