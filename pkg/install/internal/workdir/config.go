package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/installconfig"
)

// ParseConfig also reads the snippets that the config names.
func ParseConfig(env *command.Env, defaults installconfig.Defaults, text []byte) (*installconfig.Config, graph.Snippets, error) {
	config, found, notices, err := parse(env, defaults, text)
	for _, notice := range notices {
		switch {
		case notice.Level == installconfig.Info:
			env.Log.Info(notice.Finding)
		case notice.Path != "compute" || !HasScheduler(env):
			env.Log.Warn(notice.Finding)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		for _, warning := range found[name].Warnings {
			env.Log.Warnf("%s: %s", name, warning)
		}
	}
	for _, pool := range graph.Pools(config) {
		if pool.Snippets != nil {
			err = errors.Join(err, ignition.CheckSnippets(config, ignition.Pool{Name: pool.Name, Snippets: found.Of(pool)}))
		}
	}
	return config, found, err
}

// HasScheduler reports whether the user may have edited the manifests that say where pods run. If so, only those can tell.
func HasScheduler(env *command.Env) bool {
	return env.Dir.Has(graph.SchedulerFile) || env.Dir.Has(path.Join(graph.TemplatesFolder, path.Base(graph.SchedulerFile)))
}

const largestSnippet = 1 << 20

func readSnippet(env *command.Env, name string) (ignition.Snippet, error) {
	text, err := input.ReadFile(env.Dir.Join(name), largestSnippet)
	if errors.Is(err, fs.ErrNotExist) {
		return ignition.Snippet{}, fmt.Errorf("%s has no such file", env.Dir.Path)
	} else if errors.Is(err, input.ErrTooLarge) {
		return ignition.Snippet{}, fmt.Errorf("%s is over the limit of 1 MiB; have it fetch large files by URL", name)
	}
	var document input.Document
	if err == nil {
		document, err = input.One(text)
	}
	var snippet ignition.Snippet
	if err == nil {
		snippet, err = ignition.ParseSnippet(name, document.JSON)
	}
	if err != nil {
		return snippet, fmt.Errorf("%s: %w", name, err)
	}
	snippet.Warnings = append(document.Warnings, snippet.Warnings...)
	return snippet, nil
}

// Defaults returns those that the directory has on record, or else the ones that it is about to get.
func Defaults(store *asset.Store) (installconfig.Defaults, error) {
	switch {
	case store.Has(graph.DefaultsID):
		return asset.Recall[installconfig.Defaults](store, graph.DefaultsID)
	case store.Has(graph.ConfigID):
		return installconfig.Format1Defaults(), nil
	}
	return installconfig.CurrentDefaults(), nil
}

// ReadConfig reads install-config.yaml for a command that takes no lock, and needs no usable state.
func ReadConfig(env *command.Env) (*installconfig.Config, error) {
	text, err := installconfig.Read(env.Dir.Path)
	if err != nil {
		return nil, exit.Config.Wrap(err)
	}
	store, err := asset.Read(env.Dir)
	if err != nil {
		store = asset.Empty(env.Dir)
	}
	defaults, err := Defaults(store)
	if err != nil {
		return nil, err
	}
	config, _, err := ParseConfig(env, defaults, text)
	return config, exit.Config.Wrap(err)
}

// RecordedConfig returns the config as the last run took it.
func RecordedConfig(store *asset.Store) (*installconfig.Config, error) {
	text, err := asset.Recall[[]byte](store, graph.ConfigID)
	if err != nil {
		return nil, err
	}
	defaults, err := Defaults(store)
	if err != nil {
		return nil, err
	}
	config, _, err := defaults.Parse(text, nil)
	if err != nil {
		return nil, fmt.Errorf("this installer cannot read the config that the directory was last used with; use the installer that wrote it: %w", err)
	}
	return config, nil
}

func parse(env *command.Env, defaults installconfig.Defaults, text []byte) (*installconfig.Config, graph.Snippets, []installconfig.Notice, error) {
	found := graph.Snippets{}
	config, notices, err := defaults.Parse(text, func(name string) (err error) {
		found[name], err = readSnippet(env, name)
		return err
	})
	return config, found, notices, err
}
