package create

import (
	"context"
	"errors"
	"fmt"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// ForRestore calls restore if `create cluster` could follow it. Its argument starts the machines that are off, and reports whether any was.
func (r Runner) ForRestore(ctx context.Context, restore func(store *asset.Store, start func() (bool, error)) error) error {
	return r.open(ctx, Cluster, func(creation *creation) error {
		c := &clusterRun{creation: creation, bootstrapped: creation.store.Reached(asset.Bootstrapped)}
		if _, provisions := c.Provisioner(); !c.bootstrapped && provisions {
			return errors.New("this directory has no cluster that has been installed")
		}
		if err := c.chooseRelease(ctx); err != nil {
			return err
		}
		// The restored pools may be out of date, and only the cluster's own installer can render the current ones.
		if c.otherRelease != nil {
			return fmt.Errorf("%w; restore with the installer that made the cluster or upgraded it last", c.otherRelease)
		}
		if c.store.Sealed() {
			if err := c.describeCluster(ctx); err != nil {
				return err
			}
		}
		return restore(c.store, func() (bool, error) {
			if c.machines == nil {
				return false, nil
			}
			started, err := c.machines.start(ctx)
			return started, exit.Infrastructure.Wrap(err)
		})
	})
}

// checkNoRestore keeps a change from waiting for masters that a restore has stopped.
func (c *clusterRun) checkNoRestore(context.Context) error {
	record, err := workdir.ReadRestore(c.store)
	if err == nil && record.Number != 0 && !record.Loaded {
		return fmt.Errorf("a restore has not ended; run `restore cluster` again, with --from %s", record.From)
	}
	return err
}

// forgetRestore comes once the cluster is healthy. From then on, the same `restore cluster` would load the data anew.
func (c *clusterRun) forgetRestore(context.Context) error {
	record, err := workdir.ReadRestore(c.store)
	if err != nil || !record.Loaded {
		return err
	}
	return workdir.SaveRestore(c.store, workdir.Restore{})
}
