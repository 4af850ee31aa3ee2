package converge

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

func (n Node) newDiff(r record, next revision.Revision) (*diff, error) {
	from, err := n.loadLayout(r.Current)
	if err != nil {
		return nil, err
	}
	to, err := n.layout(next)
	if err != nil {
		return nil, err
	}
	if err := checkSamePool(from.agent, to.agent); err != nil {
		return nil, err
	}
	originals := map[string]item{}
	maps.Copy(originals, r.Originals)
	return &diff{Node: n, from: from, to: to, originals: originals}, nil
}

func checkSamePool(own, given api.AgentConfig) error {
	if own.Pool != given.Pool || own.Domain != given.Domain {
		return fmt.Errorf("this node is of pool %s in %s, and the revision is for pool %s in %s", own.Pool, own.Domain, given.Pool, given.Domain)
	}
	return nil
}

// Plan says what a revision would do to the node, and changes nothing.
func (n Node) Plan(ctx context.Context, next revision.Revision) (revision.Change, error) {
	r, err := n.record()
	if err != nil || r.Current == next.ID() {
		return revision.Change{}, err
	}
	d, err := n.newDiff(r, next)
	if err != nil {
		return revision.Change{}, err
	}
	if r.Undo != nil {
		// The files of an attempt that is under way are in nobody's way.
		for _, i := range r.Undo.Items {
			if e, ok := d.to.entries[i.Path]; ok {
				e.overwrite = true
				d.to.entries[i.Path] = e
			}
		}
	}
	edits, err := d.files()
	if err != nil {
		return revision.Change{}, err
	}
	change := revision.Change{NewMachine: d.newMachine()}
	change.Drain, _ = n.drainReason(d.from, d.to)
	for _, i := range edits {
		_, had := d.from.entries[i.Path]
		_, has := d.to.entries[i.Path]
		info, err := os.Lstat(n.path(i.Path))
		isFolder := i.Kind == folder || i.Kind == absent && err == nil && info.IsDir()
		if (had || has || !isFolder) && !under(i.Path, api.ReleaseDir) && i.Path != presetFile {
			change.Files = append(change.Files, i.Path)
		}
	}
	if accountCommands(d.from, d.to, lookUp) != nil {
		change.Files = append(change.Files, "/etc/group", "/etc/passwd")
	}
	slices.Sort(change.Files)
	for _, c := range slices.Concat(without(d.to, d.from), without(d.from, d.to)) {
		change.Components = append(change.Components, c.Name)
	}
	change.Components = slices.Compact(slices.Sorted(slices.Values(change.Components)))
	for _, c := range n.Store().Missing(revision.Components(d.to.agent)) {
		change.Download += c.Size
	}
	stop, start, err := d.unitWork(ctx, edits)
	change.Restarts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(stop, start))))
	return change, err
}

// newMachine names the changed fields that only a first boot can apply.
func (d *diff) newMachine() (fields []string) {
	old, next := d.from.config, d.to.config
	note := func(field string, same bool) {
		if !same {
			fields = append(fields, field)
		}
	}
	note("kernelArguments", reflect.DeepEqual(old.KernelArguments, next.KernelArguments))
	note("storage.disks", reflect.DeepEqual(old.Storage.Disks, next.Storage.Disks))
	note("storage.raid", reflect.DeepEqual(old.Storage.Raid, next.Storage.Raid))
	note("storage.luks", reflect.DeepEqual(old.Storage.Luks, next.Storage.Luks))
	note("storage.filesystems", reflect.DeepEqual(old.Storage.Filesystems, next.Storage.Filesystems))
	for _, name := range slices.Sorted(maps.Keys(d.to.entries)) {
		e := d.to.entries[name]
		note("the source of "+name, d.unchanged(name) || !slices.ContainsFunc(e.sources(), func(r types.Resource) bool {
			return r.Source != nil && !isInline(r) && !isHTTP(r)
		}))
	}
	return fields
}

// unitWork narrows the affected units to those that run or should: the agent starts some only on demand.
func (d *diff) unitWork(ctx context.Context, edits []item) (stop, start []string, err error) {
	leaving, affected := d.affected(edits)
	states, err := show(ctx, slices.Concat(leaving, affected, []string{apiServerUnit})...)
	if err != nil {
		return nil, nil, err
	}
	for _, unit := range leaving {
		if states[unit].started() {
			stop = append(stop, unit)
		}
	}
	for _, unit := range affected {
		if states[unit].started() || d.to.enables(unit) || unit == nodeAPIUnit {
			start = append(start, unit)
		}
	}
	// An API server that lost etcd under its clients would fail their requests.
	if states[apiServerUnit].started() && !slices.Contains(start, apiServerUnit) && (slices.Contains(start, etcdUnit) || slices.Contains(start, balancerUnit)) {
		start = append(start, apiServerUnit)
	}
	return stop, start, nil
}
