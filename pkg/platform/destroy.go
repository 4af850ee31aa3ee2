package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
)

const (
	parallelDeletes = 16
	firstBackoff    = 20 * time.Millisecond
	longestBackoff  = 10 * time.Second
	// listingTries bounds the failed listings in a row: one that is denied stays denied.
	listingTries = 5
)

// ErrRefused marks a failure to delete that trying again will not mend, such as a missing permission.
var ErrRefused = errors.New("refused")

// Lister returns all that is left to delete.
type Lister func(ctx context.Context) ([]Resource, error)

// Destroy lists and deletes until a complete listing is empty. When ctx ends
// first, its error names what is left and what holds it.
func Destroy(ctx context.Context, log logrus.FieldLogger, list Lister) error {
	var (
		obstacle       error
		failedListings int
	)
	for backoff := firstBackoff; ; backoff = min(2*backoff, longestBackoff) {
		left, err := list(ctx)
		switch {
		case err != nil:
			err = fmt.Errorf("listing what is left: %w", err)
			if failedListings++; failedListings == listingTries {
				return err
			}
		case len(left) == 0:
			return nil
		default:
			failedListings = 0
			if err = sweep(ctx, log, left); errors.Is(err, ErrRefused) {
				return fmt.Errorf("not everything is removed:\n%w", err)
			}
		}
		// A round that the deadline cut short knows less than the one before it.
		if ctx.Err() == nil || obstacle == nil {
			obstacle = cmp.Or(err, fmt.Errorf("still listed after deletion: %v", left))
		}
		if err != nil {
			log.Debug(err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w, and not everything is removed:\n%w", context.Cause(ctx), obstacle)
		case <-time.After(backoff):
		}
	}
}

// sweep deletes one order at a time, and stops at an order that does not go.
func sweep(ctx context.Context, log logrus.FieldLogger, left []Resource) error {
	slices.SortStableFunc(left, func(a, b Resource) int { return cmp.Compare(a.Order, b.Order) })
	for len(left) > 0 {
		n := slices.IndexFunc(left, func(r Resource) bool { return r.Order != left[0].Order })
		if n < 0 {
			n = len(left)
		}
		err := deleteAll(ctx, log, left[:n])
		left = left[n:]
		if err != nil && len(left) > 0 {
			return fmt.Errorf("%w\nwaiting behind that: %v", err, left)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func deleteAll(ctx context.Context, log logrus.FieldLogger, resources []Resource) error {
	errs := make([]error, len(resources))
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for i, resource := range resources {
		group.Go(func() error {
			if err := resource.Delete(ctx); err != nil {
				errs[i] = fmt.Errorf("%s: %w", resource, err)
			} else {
				log.Infof("Deleted %s", resource)
			}
			return nil
		})
	}
	_ = group.Wait() // every failure is in errs
	return errors.Join(errs...)
}
