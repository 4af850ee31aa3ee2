package kubeapply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/installer/installer/pkg/api"
)

// rejectionGrace is how long, after a rejection, the other manifests get for what they wait for, such as a new kind.
// What they wait for may be the rejected one.
const rejectionGrace = 3 * time.Second

// Apply carries out a plan. It waits for kinds, namespaces, webhooks and the API until ctx ends.
// If the cluster rejects a manifest, it applies the others, prunes nothing, and returns ErrRejected.
func (a *Applier) Apply(ctx context.Context, plan Plan) error {
	if len(plan.Steps) == 0 {
		return nil
	}
	batch := &Batch{applier: a, pending: slices.Clone(plan.writes), unrecorded: slices.Clone(plan.unwritten)}
	if err := a.finish(ctx, batch, plan.removals); err != nil {
		return err
	}
	return a.remove(ctx, plan)
}

// Put applies manifests as Apply does, and prunes nothing. It makes no inventory where there is none.
func (a *Applier) Put(ctx context.Context, manifests []api.Manifest) error {
	objects, err := parse(manifests)
	if err != nil {
		return err
	}
	return a.finish(ctx, &Batch{applier: a, pending: objects, existingInventory: true}, nil)
}

// finish runs rounds until the batch is in.
func (a *Applier) finish(ctx context.Context, batch *Batch, removals []removal) error {
	lastProgress := time.Now()
	return a.retry(ctx, "apply the manifests", func() error {
		before := len(batch.pending)
		failures, err := batch.Round(ctx)
		progressed := len(batch.pending) < before
		if progressed {
			lastProgress = time.Now()
		}
		if err != nil {
			failures = append(failures, Failure{Err: err})
		}
		var rejected, waiting []error
		for _, failure := range failures {
			if blocked := a.pruneBlockers(ctx, removals, failure.Err); failure.Rejected && !blocked {
				rejected = append(rejected, failure.Err)
			} else {
				waiting = append(waiting, failure.Err)
			}
		}
		// What went in during this round, such as a changed definition, may change the verdict.
		if len(rejected) > 0 && !progressed && (len(waiting) == 0 || time.Since(lastProgress) > rejectionGrace) {
			return fmt.Errorf("%w: %w", ErrRejected, errors.Join(rejected...))
		}
		return summary(append(rejected, waiting...))
	})
}

// summary returns the first of several failures, or nil.
func summary(failures []error) error {
	switch len(failures) {
	case 0:
		return nil
	case 1:
		return failures[0]
	}
	return fmt.Errorf("%w (and %d more)", failures[0], len(failures)-1)
}
