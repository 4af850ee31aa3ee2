// Package checks runs the checks that come before an install. One that fails stops the install; one that cannot be run warns.
package checks

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// timeout bounds a check: a service may be out of reach of a network that has no use for it otherwise.
const timeout = 30 * time.Second

// Check looks at one thing.
type Check struct {
	What string
	// Run returns the problems that it found, each with its remedy, or an error if it could not look.
	Run func(context.Context) (problems []string, err error)
}

// Run runs the checks at the same time, and reports all their problems in one error.
func Run(ctx context.Context, log logrus.FieldLogger, checks ...Check) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	problems, errs := make([][]string, len(checks)), make([]error, len(checks))
	var group sync.WaitGroup
	for i, check := range checks {
		group.Go(func() { problems[i], errs[i] = check.Run(limited) })
	}
	group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for i, err := range errs {
		if err != nil {
			log.Warnf("Could not check %s: %v", checks[i].What, err)
		}
	}
	if all := slices.Concat(problems...); len(all) > 0 {
		return errors.New(strings.Join(all, "\n"))
	}
	return nil
}
