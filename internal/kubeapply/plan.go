package kubeapply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/installer/installer/pkg/api"
)

const parallelReads = 16

// Action is what a step does to an object.
type Action string

// The actions of a plan.
const (
	Create  Action = "create"
	Update  Action = "update"
	Restore Action = "restore"
	Prune   Action = "prune"
	// Leave takes an object out of the inventory, and leaves it in the cluster.
	Leave Action = "leave"
)

// Step is one change to one object.
type Step struct {
	Action Action `json:"action"`
	// Object is the kind and the name, as in "DaemonSet kube-system/coredns".
	Object string `json:"object"`
	// Source is the file that has, or had, the manifest.
	Source string `json:"source"`
}

func (s Step) String() string { return fmt.Sprintf("%s %s (%s)", s.Action, s.Object, s.Source) }

// Plan is what Apply would do. With no Steps it writes nothing.
type Plan struct {
	Steps []Step `json:"steps,omitempty"`
	// Notes name the fields that were changed in the cluster, and the objects that are left there.
	Notes []string `json:"notes,omitempty"`

	wanted   []object
	writes   []object
	removals []removal
	// unwritten holds the entries to record for objects that need no write.
	unwritten []entry
}

// Plan compares the manifests with the cluster and its inventory. It only reads.
func (a *Applier) Plan(ctx context.Context, manifests []api.Manifest) (Plan, error) {
	objects, err := parse(manifests)
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	err = a.retry(ctx, "compare the manifests with the cluster", func() (err error) {
		plan, err = a.plan(ctx, objects)
		return err
	})
	return plan, err
}

func (a *Applier) plan(ctx context.Context, objects []object) (Plan, error) {
	served, err := a.discover(ctx)
	if err != nil {
		return Plan{}, err
	}
	recorded, err := a.readInventory(ctx, served)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{wanted: distinct(objects, served)}
	unwanted := maps.Clone(recorded.entries)
	for _, o := range plan.wanted {
		delete(unwanted, served.key(o.ref))
	}
	removed := slices.SortedFunc(maps.Values(unwanted), compareEntries)

	wantedLive, removedLive := make([]liveObject, len(plan.wanted)), make([]liveObject, len(removed))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, o := range plan.wanted {
		reads.Go(func() error { return wantedLive[i].read(ctx, served, o.ref, o.content.GroupVersionKind().Version) })
	}
	for i, e := range removed {
		reads.Go(func() error { return removedLive[i].read(ctx, served, e.ref, "") })
	}
	if err := reads.Wait(); err != nil {
		return Plan{}, err
	}

	for i, o := range plan.wanted {
		last := recorded.entries[served.key(o.ref)]
		if !recorded.exists() && o.isToken() && wantedLive[i].content == nil {
			// Bootstrap always leaves an inventory. If that was lost, a missing token was still revoked.
			last = o.entry
		}
		plan.addWanted(served.locate(o.ref), o, last, wantedLive[i])
	}
	for i, e := range removed {
		plan.addRemoved(served.locate(e.ref), e, removedLive[i])
	}
	return plan, nil
}

// liveObject is an object as the cluster has it.
type liveObject struct {
	// content is nil if the object is missing, is being deleted, or is unreadable.
	content *unstructured.Unstructured
	// unreadable is set if reading needs a server that is down. The manifests may be what brings that back.
	unreadable error
}

func (l *liveObject) read(ctx context.Context, served kinds, r ref, version string) error {
	resource, err := served.resource(r, version)
	if errors.Is(err, errUnknownKind) {
		resource, err = served.resource(r, "")
	}
	var content *unstructured.Unstructured
	if err == nil {
		content, err = resource.Get(ctx, r.Name, metav1.GetOptions{})
	}
	switch {
	case err == nil:
		if content.GetDeletionTimestamp() == nil {
			l.content = content
		}
	case apierrors.IsNotFound(err) || errors.Is(err, errUnknownKind) || isRejection(r, err):
	case errors.Is(err, errGroupDown) || strings.Contains(err.Error(), "conversion webhook") || apierrors.IsServiceUnavailable(err) && !isBuiltIn(r.Group):
		l.unreadable = err
	default:
		return fmt.Errorf("reading %s: %w", r, err)
	}
	return nil
}

// addWanted plans for a manifest. last is zero if the inventory does not have it.
func (p *Plan) addWanted(name ref, o object, last entry, live liveObject) {
	unchanged := last.Digest == o.Digest && !last.Pending
	action := Update
	switch {
	case live.unreadable != nil && unchanged:
		p.notef("%s (%s) could not be checked: %v", name, o.Source, live.unreadable)
		return
	case live.unreadable != nil && last.Digest != "":
	case live.content == nil && o.mustStayDeleted(last):
		p.unwritten = append(p.unwritten, o.entry)
		return
	case live.content == nil && last.Digest != "":
		action = Restore
	case live.content == nil:
		action = Create
	case unchanged:
		if fields := changedFields(o.content, live.content, false); len(fields) > 0 {
			p.notef("%s was changed in the cluster, and stays so until its manifest in %s changes: %s", name, o.Source, listFields(fields))
		}
		if last != o.entry {
			p.unwritten = append(p.unwritten, o.entry)
		}
		return
	default:
		if fields := changedFields(o.content, live.content, true); len(fields) > 0 {
			p.notef("%s was changed in the cluster, and its manifest in %s overwrites that: %s", name, o.Source, listFields(fields))
		}
	}
	p.writes = append(p.writes, o)
	p.Steps = append(p.Steps, Step{action, name.String(), o.Source})
}

// addRemoved plans for an entry that has no manifest any more.
func (p *Plan) addRemoved(name ref, last entry, live liveObject) {
	ours := live.unreadable != nil || live.content != nil && (last.Digest != "" || wasApplied(live.content))
	reason, left := neverPruned[last.groupKind()]
	switch {
	case !ours && last.isToken() && last.Digest != "":
		// The entry stays, so that the token is not restored if its manifest comes back.
		return
	case !ours && last.Digest == "":
		// The manifest never went in.
		p.removals = append(p.removals, removal{entry: last})
		return
	case ours && left:
		p.notef("%s is no longer in %s, and is left in the cluster: %s", name, last.Source, reason)
		p.removals = append(p.removals, removal{entry: last})
		p.Steps = append(p.Steps, Step{Leave, name.String(), last.Source})
		return
	}
	p.removals = append(p.removals, removal{entry: last, prune: ours, live: live.content})
	p.Steps = append(p.Steps, Step{Prune, name.String(), last.Source})
}

func (p *Plan) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}
