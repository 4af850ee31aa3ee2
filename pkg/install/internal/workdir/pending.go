package workdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Pending is what the user has edited since the last run.
type Pending struct {
	// Before is the config as that run took it.
	Before *installconfig.Config
	// Fields are those of the install-config that differ.
	Fields   []string
	Snippets []string
	// Files are the manifests, templates and Ignition configs that were edited, added or removed.
	Files []string
}

// Names lists the edits for a message. It holds no values.
func (p Pending) Names() []string {
	var names []string
	for _, field := range p.Fields {
		names = append(names, installconfig.FileName+": "+field)
	}
	return slices.Concat(names, p.Snippets, p.Files)
}

// ComparePending compares a config, its snippets and the surveyed files with the state, which must hold a config.
func ComparePending(store *asset.Store, entries []asset.Entry, config *installconfig.Config, snippets graph.Snippets) (p Pending, err error) {
	if p.Before, err = RecordedConfig(store); err != nil {
		return p, err
	}
	p.Fields = installconfig.Diff(p.Before, config)
	used, err := asset.Recall[graph.Snippets](store, graph.SnippetsID)
	if err != nil {
		return p, err
	}
	for _, name := range slices.Sorted(maps.Keys(snippets)) {
		if old, ok := used[name]; ok && !sameConfig(old, snippets[name]) {
			p.Snippets = append(p.Snippets, name)
		}
	}
	for _, entry := range entries {
		// No machine reads these, and clients write to a kubeconfig in daily use.
		if entry.Changed && !slices.Contains([]string{graph.KubeconfigFile, graph.CAFile, graph.KubectlFile}, entry.Path) && !strings.HasPrefix(entry.Path, platform.NetworkFolder+"/") {
			p.Files = append(p.Files, entry.Path)
		}
	}
	return p, err
}

// sameConfig compares what the state keeps of a snippet.
func sameConfig(a, b ignition.Snippet) bool {
	first, _ := json.Marshal(a) // both were read from JSON
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// Unapplied names the edits that no run has taken, and the Ignition files that are older than their sources.
// Both are empty until there are Ignition files. It takes no lock and logs nothing.
func Unapplied(env *command.Env, store *asset.Store) (edits, staleIgnition []string, err error) {
	if !store.Has(graph.MetadataID) {
		return nil, nil, nil
	}
	defaults, err := Defaults(store)
	if err != nil {
		return nil, nil, err
	}
	text, err := installconfig.Read(env.Dir.Path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = asset.Recall[[]byte](store, graph.ConfigID)
	}
	var config *installconfig.Config
	var snippets graph.Snippets
	if err == nil {
		config, snippets, _, err = parse(env, defaults, text)
	}
	if err != nil {
		return []string{installconfig.FileName + ", which is not valid"}, nil, nil //nolint:nilerr // `validate` says why
	}
	entries, err := graph.New(store, nil).Survey()
	if err != nil {
		return nil, nil, err
	}
	pending, err := ComparePending(store, entries, config, snippets)
	if err != nil || store.Sealed() {
		return pending.Names(), nil, err
	}
	// Until machines exist, an edited Ignition file is used as it is.
	pending.Files = slices.DeleteFunc(pending.Files, func(name string) bool {
		return !strings.Contains(name, "/")
	})
	older, err := graph.BootstrapIsOlder(store, pending.Before)
	if older || pending.Names() != nil {
		staleIgnition = []string{graph.BootstrapFile}
	}
	for _, pool := range graph.Pools(config) {
		name := pool.Name + graph.IgnitionSuffix
		pointer := store.LastUsed(graph.PointersID, name)
		if staleIgnition != nil && pointer != nil && !bytes.Contains(pointer, []byte("api-int."+config.ClusterDomain()+":")) {
			staleIgnition = append(staleIgnition, name)
		}
	}
	return pending.Names(), staleIgnition, err
}
