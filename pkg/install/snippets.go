package install

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
)

const largestSnippet = 1 << 20

// snippets has those of every pool, by their paths in the install-config.
type snippets map[string]ignition.Snippet

func (s snippets) of(pool installconfig.Pool) []ignition.Snippet {
	var listed []ignition.Snippet
	for _, name := range pool.Snippets {
		listed = append(listed, s[name])
	}
	return listed
}

func (i *Installer) readSnippet(name string) (ignition.Snippet, error) {
	file, err := os.Open(i.dir.Join(name))
	if errors.Is(err, fs.ErrNotExist) {
		return ignition.Snippet{}, fmt.Errorf("%s has no such file", i.dir.Path)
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
