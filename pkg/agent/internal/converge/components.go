package converge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

// without returns the components of one revision that the other lacks, or has with another digest.
func without(l, other layout) []api.Component {
	theirs := revision.Components(other.agent)
	return slices.DeleteFunc(revision.Components(l.agent), func(c api.Component) bool {
		return slices.ContainsFunc(theirs, func(o api.Component) bool { return o.Name == c.Name && o.SHA256 == c.SHA256 })
	})
}

func (d *diff) replacesAgent() bool {
	return slices.ContainsFunc(without(d.to, d.from), func(c api.Component) bool { return c.Name == api.AgentComponent })
}

// programs adds the edits that unpack the new revision's programs, and remove those that only the old one had.
func (d *diff) programs() {
	store := d.Store()
	relative := func(name string) string { return strings.TrimPrefix(name, d.root) }
	for _, c := range without(d.from, d.to) {
		if program, marker, ok := store.Unpacked(c); ok {
			d.edits[relative(program)], d.edits[relative(marker)] = item{Path: relative(program)}, item{Path: relative(marker)}
		}
	}
	for _, c := range without(d.to, d.from) {
		if program, marker, ok := store.Unpacked(c); ok {
			i := newItem(relative(program), file, 0o755)
			i.open = func() (io.ReadCloser, error) { return store.Open(c) }
			d.edits[i.Path], d.edits[relative(marker)] = i, newItem(relative(marker), file, 0o644).with([]byte(c.SHA256+"\n"))
		}
	}
}

// KeepForWorkers has a master keep the components of the published pools, whatever its own revisions need.
func (n Node) KeepForWorkers(pools []api.Pool) error {
	var wanted []api.Component
	for _, pool := range pools {
		if agent, err := revision.Revision(pool.Config).Agent(); err == nil { // the masters' pool has no config
			wanted = append(wanted, revision.Components(agent)...)
		}
	}
	list, err := json.Marshal(wanted)
	if old, _ := os.ReadFile(n.path(publishedFile)); err != nil || pools == nil || slices.Equal(old, list) {
		return err
	}
	return n.writeState(publishedFile, list)
}

// collect removes what the current, the previous and the staged revisions do not need. It runs under the record's lock.
func (n Node) collect(ctx context.Context, r record) error {
	var wanted []api.Component
	if list, err := os.ReadFile(n.path(publishedFile)); err == nil {
		if err := json.Unmarshal(list, &wanted); err != nil {
			return err
		}
	}
	wanted = slices.AppendSeq(wanted, maps.Values(r.Replaced))
	keep := map[string]bool{}
	for _, id := range append([]string{r.Current, r.Previous, r.Adopted}, r.Staged...) {
		if id == "" {
			continue
		}
		l, err := n.loadLayout(id)
		if err != nil {
			return err
		}
		keep[revisionFile(id)], keep[id] = true, true
		wanted = append(wanted, revision.Components(l.agent)...)
		for _, e := range l.entries {
			for _, resource := range e.sources() {
				keep[sourceFile(resource)] = true
			}
		}
	}
	for _, original := range r.Originals {
		keep[filepath.Join(savedDir, original.Digest)] = true
	}
	var errs []error
	if first, err := os.ReadFile(n.path(revision.FirstFile)); err == nil && !keep[revision.Revision(first).ID()] {
		errs = append(errs, os.Remove(n.path(revision.FirstFile)))
	}
	for _, dir := range []string{revisionsDir, sourcesDir, savedDir} {
		found, _ := os.ReadDir(n.path(dir)) // it may never have been made
		for _, f := range found {
			if name := filepath.Join(dir, f.Name()); !keep[name] {
				errs = append(errs, os.Remove(n.path(name)))
			}
		}
	}
	return errors.Join(append(errs, n.Store().Collect(ctx, wanted))...)
}

func (n Node) loadLayout(id string) (layout, error) {
	r, err := n.load(id)
	if err != nil {
		return layout{}, err
	}
	return n.layout(r)
}
