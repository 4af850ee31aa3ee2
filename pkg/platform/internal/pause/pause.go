// Package pause waits between the calls to a cloud.
package pause

import (
	"context"
	"time"
)

// For sleeps, and returns the cause of ctx if that ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
