package asset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
)

// Layout says what the user may do with an asset's files besides editing them.
// With the zero Layout nothing can be added, and a removed file comes back.
type Layout struct {
	// Folders are where the user adds and removes files. Removed files come
	// back only once no generated file, of any asset, is left in any of them.
	Folders []string
	// Owns picks the asset's files among those in Folders.
	Owns func(name string) bool
	// OnRequest keeps the files off the disk until they are requested, or the user puts one there.
	OnRequest bool

	// files is set for an asset that writes any, and small unless it is a Stream.
	files, small bool
}

// Files defines small files. Its value is the files as the user left them, sorted by path.
func Files(g *Graph, id string, layout Layout, define func(*Inputs) Generate[[]api.File]) *Asset[[]api.File] {
	var inputs Inputs
	render := define(&inputs)
	a := add(g, id, inputs, func(_ context.Context, n *node) ([]api.File, error) {
		names, err := n.names()
		if err != nil {
			return nil, err
		}
		// The state is JSON, which cannot hold such a name.
		if i := slices.IndexFunc(names, func(name string) bool { return !utf8.ValidString(name) }); i >= 0 {
			return nil, fmt.Errorf("the name %q is not UTF-8; rename it", names[i])
		}
		if n.frozen() {
			return n.restore(names)
		}
		rendered, err := render()
		if err != nil {
			return nil, err
		}
		if layout.OnRequest && !n.requested && len(names) == 0 {
			return slices.SortedFunc(slices.Values(rendered), func(a, b api.File) int { return strings.Compare(a.Path, b.Path) }), nil
		}
		return n.merge(names, rendered)
	})
	a.layout = layout
	a.layout.files, a.layout.small = true, true
	return a
}

// content is one version of a small file. The zero content is no file.
type content struct {
	digest digest
	data   []byte
}

// merge brings together what is rendered now, what was rendered before, and what is on disk.
func (n *node) merge(names []string, rendered []api.File) ([]api.File, error) {
	fresh := map[string]content{}
	for _, file := range rendered {
		if n.layout.Owns != nil && !n.layout.Owns(file.Path) {
			return nil, fmt.Errorf("%s cannot be one of the %s; rename the file that it is rendered from", file.Path, n.id)
		}
		fresh[file.Path] = content{digestOf(file.Data), file.Data}
		names = append(names, file.Path)
	}
	comesBack, asLastUsed := n.comesBack(), n.thawed || !n.requested && n.sameInputs()

	var files []api.File
	var conflicts []string
	n.next = &record{Inputs: n.inputDigests(), Files: map[string]fileRecord{}}
	for _, name := range sortedSet(names) {
		disk, err := n.read(name)
		if err != nil {
			return nil, err
		}
		last, users := n.last().Files[name], disk
		switch {
		case n.thawed && disk.digest == absent && last.edited() && fresh[name].digest != last.Rendered && (!comesBack || n.layout.Folders == nil):
			// The user moved the file away to end a conflict, and wants it as it is rendered now.
			last = fileRecord{}
		case disk.digest != absent || !comesBack:
		case asLastUsed:
			users = content{last.Used, last.Data}
		default:
			last = fileRecord{}
		}
		used := users
		switch decide(last, users.digest, fresh[name].digest) {
		case takeRendered:
			used = fresh[name]
		case conflict:
			if !n.isEmptied(users) {
				conflicts = append(conflicts, name)
			}
		case keepUsers:
		}
		if users.digest != last.Used {
			n.causes = append(n.causes, name)
		}
		if used.digest != absent || fresh[name].digest != absent {
			n.next.Files[name] = fileRecord{Rendered: fresh[name].digest, Used: used.digest, Data: used.data}
		}
		if used.digest != absent {
			files = append(files, api.File{Path: name, Data: used.data})
		}
		if err := n.replace(name, disk, used); err != nil {
			return nil, err
		}
	}
	if conflicts != nil {
		return nil, n.conflict(conflicts)
	}
	return files, nil
}

// restore is merge for a sealed store: it renders nothing, and only brings back what is gone.
func (n *node) restore(names []string) ([]api.File, error) {
	var files []api.File
	comesBack := n.comesBack()
	for _, name := range names {
		used, err := n.read(name)
		if err != nil {
			return nil, err
		}
		if last := n.last().Files[name]; used.digest == absent && comesBack {
			used = content{last.Used, last.Data}
			if err := n.replace(name, content{}, used); err != nil {
				return nil, err
			}
		}
		if used.digest != absent {
			files = append(files, api.File{Path: name, Data: used.data})
		}
	}
	return files, nil
}

// names lists the asset's files that are on record or that the user added.
func (n *node) names() ([]string, error) {
	names, err := n.graph.store.dir.List(n.layout.Folders...)
	names = slices.DeleteFunc(names, func(name string) bool { return !n.layout.Owns(name) })
	return sortedSet(slices.AppendSeq(names, maps.Keys(n.last().Files))), err
}

// comesBack reports whether the asset's missing files are lost rather than removed on purpose.
func (n *node) comesBack() bool {
	store := n.graph.store
	for _, record := range store.state.Assets {
		for name, file := range record.Files {
			folder, _, _ := strings.Cut(name, "/")
			if file.Rendered != absent && slices.Contains(n.layout.Folders, folder) && store.dir.Has(name) {
				return false
			}
		}
	}
	return true
}

func (n *node) read(name string) (content, error) {
	data, err := input.ReadFile(n.graph.store.dir.Join(name), input.MaxFile)
	if input.Refused(err) {
		return content{}, fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return content{}, ignoreMissing(err)
	}
	return content{digestOf(data), data}, nil
}

// isEmptied reports whether a file is as good as removed.
func (n *node) isEmptied(file content) bool {
	text, _ := input.Text(file.data) // its reader reports what is no text
	return n.layout.Folders != nil && file.digest != absent && file.digest != refused && len(bytes.TrimSpace(text)) == 0
}

// replace arranges for Commit to turn one version of a file into another.
func (n *node) replace(name string, from, to content) (err error) {
	if from.digest == to.digest {
		return nil
	}
	c := change{Path: name, Old: from.digest}
	if to.digest != absent {
		if err := n.graph.store.dir.checkFolders(name); err != nil {
			return err
		}
		c.Staged, _, err = n.graph.store.dir.stage(privateFile, writeBytes(to.data))
	}
	n.changes = append(n.changes, c)
	return err
}

// digestFiles is the digest of the files' JSON, which it does not hold in memory.
func digestFiles(files []api.File) digest {
	sum, separator := sha256.New(), "["
	for _, file := range files {
		path, _ := json.Marshal(file.Path) // text can always be encoded
		fmt.Fprintf(sum, `%s{"path":%s,"data":`, separator, path)
		if separator = ","; file.Data == nil {
			fmt.Fprint(sum, "null}")
			continue
		}
		fmt.Fprint(sum, `"`)
		data := base64.NewEncoder(base64.StdEncoding, sum)
		_, _ = data.Write(file.Data) // a hash takes everything
		data.Close()
		fmt.Fprint(sum, `"}`)
	}
	fmt.Fprint(sum, "]")
	return digest(hex.EncodeToString(sum.Sum(nil)))
}
