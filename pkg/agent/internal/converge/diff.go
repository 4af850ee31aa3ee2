package converge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/pkg/api"
)

// diff works out the edits that take a node's files from one revision to another.
type diff struct {
	Node
	from, to layout
	// originals starts as the record's, and ends as what the record must hold with the new revision.
	originals map[string]item
	// strict is set when the sources are fetched and the users made, so that a missing one is an error.
	strict bool

	edits map[string]item
}

func under(name, dir string) bool { return strings.HasPrefix(name, dir+"/") }

// unchanged means that the path is left as it is, whatever has happened to it since.
func (d *diff) unchanged(name string) bool {
	old, had := d.from.entries[name]
	e, has := d.to.entries[name]
	return had && has && reflect.DeepEqual(old, e) && (e.kind != hardLink || d.unchanged(e.target) || d.to.entries[e.target].kind == absent)
}

// files returns the edits in the order in which they can be made.
func (d *diff) files() ([]item, error) {
	d.edits = map[string]item{}
	for _, name := range slices.Sorted(maps.Keys(d.to.entries)) {
		e := d.to.entries[name]
		// The installer's own settings are put right even if the revision has not changed them.
		if d.unchanged(name) && (!under(name, api.ConfigDir) || !isInline(e.contents) || e.appends != nil) {
			continue
		}
		if err := d.set(name, e); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	err := errors.Join(d.takeBack(), d.setLines(newItem(presetFile, file, 0o644), d.from.presets(), d.to.presets()), d.sshKeys())
	if err != nil {
		return nil, err
	}
	d.programs()
	d.addParents()
	return slices.SortedFunc(maps.Values(d.edits), func(a, b item) int {
		order := map[kind]int{absent: -1, hardLink: 1}
		if a.Kind == absent && b.Kind == absent {
			a, b = b, a // a folder's files go before it
		}
		return cmp.Or(cmp.Compare(order[a.Kind], order[b.Kind]), strings.Compare(a.Path, b.Path))
	}), nil
}

// want adds an edit, unless the path is like that already.
func (d *diff) want(i item) error {
	now, err := d.inspect(i.Path)
	if err == nil && !now.equal(i) {
		d.edits[i.Path] = i
	}
	return err
}

// base is what would be at a path without the old revision.
func (d *diff) base(name string) (item, error) {
	old, managed := d.from.entries[name]
	original := d.originals[name]
	original.Path = name
	now, err := d.inspect(name)
	switch {
	case err != nil || !managed:
		return now, err
	case !old.keepsContent() || now.Kind != file:
		return original, nil
	}
	data, err := now.open.bytes()
	for _, resource := range slices.Backward(old.appends) {
		// What can no longer be fetched, or was edited away, cannot be cut out.
		if added, err := d.source(resource).bytes(); err == nil {
			if at := bytes.LastIndex(data, added); at >= 0 {
				data = slices.Delete(data, at, at+len(added))
			}
		}
	}
	if original.Kind == file {
		return original.with(data), err
	} else if len(data) == 0 {
		return original, err
	}
	return now.with(data), err
}

func (d *diff) set(name string, e entry) error {
	base, err := d.base(name)
	if err != nil {
		return err
	}
	if _, known := d.originals[name]; !known || d.from.entries[name].keepsContent() {
		d.originals[name] = base
	}
	i, err := d.resolve(e, base)
	if err != nil {
		return err
	}
	_, managed := d.from.entries[name]
	inTheWay := base.Kind != e.kind || e.kind != folder && !e.keepsContent() && (base.Digest != i.Digest || base.Target != i.Target)
	if !managed && base.Kind != absent && inTheWay && !e.overwrite {
		return errors.New("the node has something else at this path, at which a new machine's Ignition would stop; set `overwrite: true`")
	}
	if e.kind == symlink && base.Kind == symlink && under(name, unitDir) && path.Base(base.Target) == path.Base(e.target) && !managed {
		return nil // the unit is enabled already, by another path to its file
	}
	return d.want(i)
}

// resolve gives what Ignition makes of an entry on top of base.
func (d *diff) resolve(e entry, base item) (i item, err error) {
	switch {
	case e.kind == absent:
		return item{Path: base.Path}, nil
	case base.Kind == e.kind && (e.kind == folder || e.keepsContent()):
		i = base
	default:
		i = newItem(base.Path, e.kind, map[kind]uint32{file: 0o644, folder: 0o755}[e.kind])
	}
	if i.Target = e.target; e.mode != nil {
		i.Mode = uint32(*e.mode) & 0o777
	}
	if err := d.setOwner(&i, e); err != nil || e.kind != file {
		return i, err
	}
	first := d.source(e.contents)
	if e.keepsContent() {
		// Read now: the file is about to be replaced.
		data, err := d.content(base).bytes()
		if err != nil {
			return i, err
		}
		first = fromBytes(data)
	}
	i.open = d.joined(first, e.appends)
	if i.Digest, err = i.open.digest(); errors.Is(err, fs.ErrNotExist) && !d.strict {
		return i, nil
	}
	return i, err
}

func (d *diff) joined(first opener, appends []types.Resource) opener {
	if len(appends) == 0 {
		return first
	}
	return func() (io.ReadCloser, error) {
		var all bytes.Buffer
		err := first.copyTo(&all)
		for _, resource := range appends {
			err = errors.Join(err, d.source(resource).copyTo(&all))
		}
		return io.NopCloser(&all), err
	}
}

// takeBack undoes what only the old revision had, and removes the folders that were made for it.
func (d *diff) takeBack() error {
	needed := map[string]bool{}
	for name, e := range d.to.entries {
		needed[name] = true
		for ; name != "/" && e.kind != absent; name = path.Dir(name) {
			needed[name] = true
		}
	}
	for name, old := range d.from.entries {
		_, known := d.originals[name]
		if _, stays := d.to.entries[name]; stays || old.kind == absent && !known || old.kind == folder && needed[name] {
			continue
		}
		base, err := d.base(name)
		if err == nil {
			err = d.want(base)
		}
		if err != nil {
			return err
		}
		delete(d.originals, name)
		for dir := path.Dir(name); !needed[dir] && dir != "/"; dir = path.Dir(dir) {
			original, known := d.originals[dir]
			if known && original.Kind == absent || !known && (under(dir, api.ConfigDir) || under(dir, unitDir) || under(dir, mirrorsDir)) {
				d.edits[dir] = item{Path: dir}
				delete(d.originals, dir)
			}
		}
	}
	return nil
}

func (d *diff) addParents() {
	for _, i := range slices.Collect(maps.Values(d.edits)) {
		for dir := path.Dir(i.Path); i.Kind != absent && d.edits[dir].Kind == absent; dir = path.Dir(dir) {
			_, removed := d.edits[dir]
			if info, err := os.Stat(d.path(dir)); err == nil && info.IsDir() && !removed {
				break
			}
			d.edits[dir], d.originals[dir] = newItem(dir, folder, 0o755), item{Path: dir}
		}
	}
}

// setLines swaps a revision's lines in a file that others may add to, such as a user's own worker.ign.
func (d *diff) setLines(i item, old, lines []string) error {
	if slices.Equal(old, lines) {
		return nil
	}
	now, err := d.inspect(i.Path)
	if err != nil {
		return err
	}
	data, err := d.content(now).bytes()
	if err != nil {
		return err
	}
	all := append(slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool {
		return line == "" || slices.Contains(old, line) || slices.Contains(lines, line)
	}), lines...)
	if len(all) == 0 {
		return d.want(item{Path: i.Path})
	}
	return d.want(i.with([]byte(strings.Join(all, "\n") + "\n")))
}
