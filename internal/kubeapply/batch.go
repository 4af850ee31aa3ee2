package kubeapply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/api"
)

// Batch applies a list of manifests, in as many rounds as they need.
type Batch struct {
	applier *Applier
	pending []object
	// unrecorded holds the entries that the inventory is still to get.
	unrecorded []entry
	// announced is set once the inventory lists the pending objects.
	announced bool
	// skipApplied drops the manifests that the inventory has as applied.
	skipApplied bool
	// existingInventory keeps the batch from making an inventory where there is none.
	existingInventory bool
}

// Failure is a manifest that did not go in.
type Failure struct {
	// Rejected is set when the fault is in the manifest, so that waiting will not help.
	Rejected bool
	// Err names the file and the object.
	Err error
}

// NewBatch is for a caller that has work of its own between the rounds. It applies the manifests
// that the inventory does not have as applied, and neither restores nor prunes.
func (a *Applier) NewBatch(manifests []api.Manifest) (*Batch, error) {
	objects, err := parse(manifests)
	return &Batch{applier: a, pending: objects, skipApplied: true}, err
}

// Round tries each manifest that is not in yet, and returns those that still fail.
// The error is set if the inventory could not be kept, or the API could not be asked.
func (b *Batch) Round(ctx context.Context) ([]Failure, error) {
	if len(b.pending) == 0 && len(b.unrecorded) == 0 {
		return nil, nil
	}
	served, err := b.applier.discover(ctx)
	if err != nil {
		return nil, err
	}
	if !b.announced {
		if err := b.announce(ctx, served); err != nil {
			return nil, err
		}
	}
	var failures []Failure
	b.pending = slices.DeleteFunc(b.pending, func(o object) bool {
		if err := write(ctx, served, o); err != nil {
			failures = append(failures, Failure{isRejection(o.ref, err), fmt.Errorf("%s (%s): %w", o.Source, served.locate(o.ref), err)})
			return false
		}
		b.unrecorded = append(b.unrecorded, o.entry)
		if o.groupKind() == jobKind {
			// A Job that ends and is cleaned up before it is recorded would run again. A failure is met again below.
			_ = b.record(ctx, served)
		}
		return true
	})
	return failures, b.record(ctx, served)
}

// announce lists the objects in the inventory before they are written, so that after a kill none is unknown.
func (b *Batch) announce(ctx context.Context, served kinds) error {
	b.pending = distinct(b.pending, served)
	err := b.editInventory(ctx, served, func(current inventory) {
		for _, e := range b.unrecorded {
			current.entries[served.key(e.ref)] = e
		}
		b.pending = slices.DeleteFunc(b.pending, func(o object) bool {
			last := current.entries[served.key(o.ref)]
			if b.skipApplied && last.Digest == o.Digest && !last.Pending {
				return true
			}
			last.ref, last.Source, last.Pending = o.ref, o.Source, true
			current.entries[served.key(o.ref)] = last
			return false
		})
	})
	b.announced = err == nil
	return err
}

func (b *Batch) record(ctx context.Context, served kinds) error {
	if len(b.unrecorded) == 0 {
		return nil
	}
	err := b.editInventory(ctx, served, func(current inventory) {
		for _, e := range b.unrecorded {
			current.entries[served.key(e.ref)] = e
		}
	})
	if err == nil {
		b.unrecorded = nil
	}
	return err
}

func (b *Batch) editInventory(ctx context.Context, served kinds, edit func(inventory)) error {
	return b.applier.editInventory(ctx, served, func(current inventory) {
		if current.exists() || !b.existingInventory {
			edit(current)
		}
	})
}

// write applies one object.
func write(ctx context.Context, served kinds, o object) error {
	resource, err := served.resource(o.ref, o.content.GroupVersionKind().Version)
	if err != nil {
		return err
	}
	live, err := resource.Apply(ctx, o.Name, o.content, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	if err != nil {
		return explainSchemaError(ctx, resource, o, err)
	}
	if live.GetDeletionTimestamp() != nil {
		return errors.New("it is still being deleted")
	}
	return nil
}
