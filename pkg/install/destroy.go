package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/terraform"
)

const destroyTimeout = 30 * time.Minute

// DestroyOptions vary a destroy.
type DestroyOptions struct {
	// DryRun, if set, receives a list of what would be deleted, and nothing is.
	DryRun io.Writer
	// InfraID and Place together take the place of metadata.json.
	InfraID string
	Place
}

// DestroyBootstrap removes the bootstrap machine and what served only it.
func (i *Installer) DestroyBootstrap(ctx context.Context, o DestroyOptions) error {
	unlock, err := i.beginDestroy(o)
	if err != nil {
		return err
	}
	defer unlock()
	t, list, err := i.find(o, "shut the bootstrap machine down yourself, and take it out of your load balancer")
	switch {
	case err != nil:
		return err
	case o.DryRun != nil:
		return i.dryRun(ctx, o.DryRun, bootstrapOnly(list))
	}
	own, err := i.retireBootstrap(t.InfraID)
	if err != nil {
		return err
	}
	if err := i.remove(ctx, bootstrapOnly(list)); err != nil {
		return err
	}
	if own {
		if err := i.forgetBootstrap(); err != nil {
			return err
		}
	}
	i.logElapsed()
	return nil
}

// retireBootstrap keeps a later `create cluster` from making the bootstrap machine again.
// It reports whether the directory has the state of that cluster, which a destroy can do without.
func (i *Installer) retireBootstrap(infraID string) (own bool, err error) {
	store, err := asset.Open(i.dir)
	if errors.Is(err, asset.ErrState) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer store.Close()
	if id, _ := asset.Recall[identity](store, identityID); id.InfraID != infraID || !store.Sealed() {
		return false, nil
	}
	return true, store.Advance(asset.Bootstrapped)
}

// forgetBootstrap removes the Terraform files of a bootstrap machine that is gone, for the secrets in them.
func (i *Installer) forgetBootstrap() error {
	var errs []error
	for _, name := range terraform.Files(terraform.BootstrapState) {
		errs = append(errs, os.RemoveAll(i.dir.Join(name)))
	}
	return errors.Join(errs...)
}

// DestroyCluster removes all that a cluster owns, then its state and its generated files.
func (i *Installer) DestroyCluster(ctx context.Context, o DestroyOptions) error {
	unlock, err := i.beginDestroy(o)
	if err != nil {
		return err
	}
	defer unlock()
	t, list, err := i.find(o, "remove its machines, load balancer and DNS records yourself, and use a new directory for the next cluster")
	switch {
	case errors.Is(err, errNoCluster):
		i.log.Info("This directory has no cluster")
		if o.DryRun != nil {
			return nil
		}
	case err != nil:
		return err
	case o.DryRun != nil:
		return i.dryRun(ctx, o.DryRun, list)
	default:
		if err := i.remove(ctx, list); err != nil {
			return err
		}
	}
	if err := i.cleanUp(t.Metadata); err != nil {
		return fmt.Errorf("the cluster is gone, but not its files; run `destroy cluster` again: %w", err)
	}
	i.logElapsed()
	i.log.Info("Uninstallation complete!")
	return nil
}

// beginDestroy locks the directory, unless the destroy has no business there.
func (i *Installer) beginDestroy(o DestroyOptions) (unlock func(), err error) {
	misplaced := i.checkInstallDir()
	switch {
	case misplaced != nil && o.InfraID == "":
		return nil, fmt.Errorf("%w, or name the cluster with --infra-id and --platform", misplaced)
	case misplaced == nil && o.DryRun == nil:
		return i.lock()
	}
	return func() {}, nil
}

func (i *Installer) find(o DestroyOptions, instead string) (t target, list platform.Lister, err error) {
	if o.InfraID != "" {
		t, err = i.namedTarget(o.InfraID, o.Place)
	} else {
		t, err = i.readTarget()
	}
	if err != nil {
		return t, nil, err
	}
	provisioner, err := i.provisionerOf(t, instead)
	return t, resources(provisioner, t.Metadata), err
}

func resources(provisioner platform.Provisioner, metadata api.Metadata) platform.Lister {
	return func(ctx context.Context) ([]platform.Resource, error) { return provisioner.Resources(ctx, metadata) }
}

func bootstrapOnly(list platform.Lister) platform.Lister {
	return func(ctx context.Context) ([]platform.Resource, error) {
		all, err := list(ctx)
		return slices.DeleteFunc(all, func(r platform.Resource) bool { return !r.Bootstrap }), err
	}
}

func (i *Installer) remove(ctx context.Context, list platform.Lister) error {
	ctx, cancel := i.limit(ctx, destroyTimeout)
	defer cancel()
	// A first listing that fails means missing rights or tools, which no retry mends.
	if found, err := list(ctx); err != nil || len(found) == 0 {
		return err
	}
	return platform.Destroy(ctx, i.log, list)
}

func (i *Installer) dryRun(ctx context.Context, w io.Writer, list platform.Lister) error {
	ctx, cancel := i.limit(ctx, destroyTimeout)
	defer cancel()
	found, err := list(ctx)
	if err != nil {
		return err
	}
	slices.SortStableFunc(found, func(a, b platform.Resource) int { return a.Order - b.Order })
	for _, resource := range found {
		if _, err := fmt.Fprintln(w, resource); err != nil {
			return err
		}
	}
	i.log.Infof("Dry run: nothing was deleted, of %d found", len(found))
	return nil
}
