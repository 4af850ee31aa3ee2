package workdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
)

// ParseConfig also reads the snippets that the config names.
func ParseConfig(env *command.Env, text []byte) (*installconfig.Config, graph.Snippets, error) {
	found := graph.Snippets{}
	config, notices, err := installconfig.ParseWith(text, func(name string) (err error) {
		found[name], err = readSnippet(env, name)
		return err
	})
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
