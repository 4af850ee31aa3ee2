package graph

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
)

const ignitionSourcesID = "ignition-sources"

// defineIgnitionSources records what bootstrap.ign was rendered from, since an earlier stage can be run again without it.
func (a *Assets) defineIgnitionSources() {
	a.IgnitionSources = asset.Keep(a.Graph, ignitionSourcesID, func(in *asset.Inputs) asset.Generate[string] {
		config, snippets, manifests, machineFiles := a.Config.In(in), a.Snippets.In(in), a.Manifests.In(in), a.MachineFiles.In(in)
		return func() (string, error) {
			return sources{config, *snippets, slices.Concat(*manifests, *machineFiles)}.digest()
		}
	})
}

type sources struct {
	Config   *installconfig.Config
	Snippets Snippets
	Files    []api.File
}

func (s sources) digest() (string, error) {
	text, err := json.Marshal(s)
	return fmt.Sprintf("%x", sha256.Sum256(text)), err
}

// BootstrapIsOlder reports whether a stage has taken new edits since bootstrap.ign was rendered.
// It cannot tell in a directory of state format 1.
func BootstrapIsOlder(store *asset.Store, recorded *installconfig.Config) (bool, error) {
	then, err := asset.Recall[string](store, ignitionSourcesID)
	if err != nil || then == "" {
		return false, err
	}
	snippets, err := asset.Recall[Snippets](store, SnippetsID)
	if err != nil {
		return false, err
	}
	now, err := sources{recorded, snippets, slices.Concat(store.LastFiles(ManifestsID), store.LastFiles(MachinesID))}.digest()
	return now != then, err
}
