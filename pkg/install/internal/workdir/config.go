package workdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
)

// ParseConfig also reads the snippets that the config names.
func ParseConfig(env *command.Env, defaults installconfig.Defaults, text []byte) (*installconfig.Config, graph.Snippets, error) {
	config, found, notices, err := parse(env, defaults, text)
	for _, notice := range notices {
		if notice.Level == installconfig.Warning {
			env.Log.Warn(notice.Finding)
		} else {
			env.Log.Info(notice.Finding)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	for _, pool := range graph.Pools(config) {
		if pool.Snippets != nil {
			err = errors.Join(err, ignition.CheckSnippets(config, ignition.Pool{Name: pool.Name, Snippets: found.Of(pool)}))
		}
	}
	return config, found, err
}

const largestSnippet = 1 << 20

func readSnippet(env *command.Env, name string) (ignition.Snippet, error) {
	file, err := os.Open(env.Dir.Join(name))
	if errors.Is(err, fs.ErrNotExist) {
		return ignition.Snippet{}, fmt.Errorf("%s has no such file", env.Dir.Path)
	} else if err != nil {
		return ignition.Snippet{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestSnippet+1))
	if err != nil {
		return ignition.Snippet{}, err
	} else if len(text) > largestSnippet {
		return ignition.Snippet{}, fmt.Errorf("%s is over the limit of 1 MiB; have it fetch large files by URL", name)
	}
	var snippet ignition.Snippet
	if text, err = manifests.Document(text); err == nil {
		snippet, err = ignition.ParseSnippet(name, text)
	}
	if err != nil {
		return snippet, fmt.Errorf("%s: %w", name, err)
	}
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
