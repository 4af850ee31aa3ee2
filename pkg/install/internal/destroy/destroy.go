// Package destroy removes a cluster, or its bootstrap machine.
package destroy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/kubeconfig"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

const destroyTimeout = 30 * time.Minute

// Options vary a destroy.
type Options struct {
	// DryRun, if set, receives a list of what would be deleted, and nothing is.
	DryRun io.Writer
	// InfraID, Platform and Location together take the place of metadata.json.
	InfraID  string
	Platform string
	Location platform.Location
}

// Bootstrap removes the bootstrap machine and what served only it.
func Bootstrap(ctx context.Context, env *command.Env, o Options) error {
	unlock, err := begin(env, o)
	if err != nil {
		return err
	}
	defer unlock()
	t, list, err := find(env, o, "shut the bootstrap machine down yourself, and take it out of your load balancer")
	switch {
	case err != nil:
		return err
	case o.DryRun != nil:
		return dryRun(ctx, env, o.DryRun, BootstrapOnly(list))
	}
	own, err := retireBootstrap(env, t.InfraID)
	if err != nil {
		return err
	}
	if err := Remove(ctx, env, BootstrapOnly(list)); err != nil {
		return err
	}
	if own {
		if err := workdir.ForgetBootstrap(env); err != nil {
			return err
		}
	}
	env.LogElapsed()
	return nil
}

// retireBootstrap keeps a later `create cluster` from making the bootstrap machine again.
// It reports whether the directory has the state of that cluster, which a destroy can do without.
func retireBootstrap(env *command.Env, infraID string) (own bool, err error) {
	store, err := asset.Open(env.Dir)
	if errors.Is(err, asset.ErrState) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer store.Close()
	if id, _ := asset.Recall[graph.Identity](store, graph.IdentityID); id.InfraID != infraID || !store.Sealed() {
		return false, nil
	}
	return true, store.Advance(asset.Bootstrapped)
}

// Cluster removes all that a cluster owns, then its state and its generated files.
func Cluster(ctx context.Context, env *command.Env, o Options) error {
	unlock, err := begin(env, o)
	if err != nil {
		return err
	}
	defer unlock()
	t, list, err := find(env, o, "remove its machines, load balancer and DNS records yourself, and use a new directory for the next cluster")
	if errors.Is(err, workdir.ErrNoCluster) {
		t, list, err = findClusterOfCopy(ctx, env)
	}
	switch {
	case errors.Is(err, workdir.ErrNoCluster):
		env.Log.Info("This directory has no cluster")
		if o.DryRun != nil {
			return nil
		}
	case err != nil:
		return err
	case o.DryRun != nil:
		return dryRun(ctx, env, o.DryRun, list)
	default:
		if o.InfraID != "" {
			warnIfAbsent(ctx, env, o, list)
		}
		if err := Remove(ctx, env, list); err != nil {
			return err
		}
		kubeconfig.Unmerge(env, t.InfraID)
	}
	if err := workdir.CleanUp(env, t.Metadata); err != nil {
		return fmt.Errorf("the cluster is gone, but not its files; run `destroy cluster` again: %w", err)
	}
	env.LogElapsed()
	env.Log.Info("Uninstallation complete!")
	return nil
}

// warnIfAbsent keeps a mistyped infra ID from passing for a cluster that was destroyed.
func warnIfAbsent(ctx context.Context, env *command.Env, o Options, list platform.Lister) {
	ctx, cancel := env.Limit(ctx, destroyTimeout)
	defer cancel()
	if found, err := list(ctx); err != nil || len(found) > 0 {
		return
	}
	env.Log.Warnf("Nothing belongs to a cluster %s here, so nothing was deleted", o.InfraID)
	finder, err := env.Finder(o.Platform)
	if err != nil {
		return
	}
	clusters, _ := finder.Clusters(ctx, o.Location) // they are only a hint
	var near []string
	for _, c := range clusters {
		name := c.InfraID[:max(strings.LastIndex(c.InfraID, "-"), 0)]
		if strings.Contains(c.InfraID, o.InfraID) || strings.HasPrefix(o.InfraID, name+"-") || levenshtein.ComputeDistance(c.InfraID, o.InfraID) <= 2 {
			near = append(near, c.InfraID)
		}
	}
	if near != nil {
		env.Log.Warnf("Did you mean %s?", strings.Join(near, " or "))
	}
}

// begin locks the directory, unless the destroy has no business there.
func begin(env *command.Env, o Options) (unlock func(), err error) {
	misplaced := env.CheckInstallDir()
	switch {
	case misplaced != nil && o.InfraID == "":
		return nil, fmt.Errorf("%w, or name the cluster with --infra-id and --platform", misplaced)
	case misplaced == nil && o.DryRun == nil:
		return env.Lock()
	}
	return func() {}, nil
}

func find(env *command.Env, o Options, instead string) (t workdir.Target, list platform.Lister, err error) {
	if o.InfraID != "" {
		t, err = workdir.NamedTarget(env, o.InfraID, o.Platform, o.Location)
	} else {
		t, err = workdir.ReadTarget(env)
	}
	if err != nil {
		return t, nil, err
	}
	provisioner, err := workdir.ProvisionerOf(env, t, instead)
	return t, Resources(provisioner, t.Metadata), err
}

// findClusterOfCopy looks for a cluster that a copy of the directory has made with the same identity.
func findClusterOfCopy(ctx context.Context, env *command.Env) (workdir.Target, platform.Lister, error) {
	store, err := asset.Read(env.Dir)
	if err != nil {
		return workdir.Target{}, nil, err
	}
	t, ok := workdir.EarlyTarget(env, store)
	if !ok {
		return t, nil, workdir.ErrNoCluster
	}
	provisioner, err := workdir.ProvisionerOf(env, t, "")
	if err != nil {
		return t, nil, err
	}
	ctx, cancel := env.Limit(ctx, time.Minute)
	defer cancel()
	list := Resources(provisioner, t.Metadata)
	// Clearing the files of the first stages needs neither root nor a cloud's credentials.
	switch found, err := list(ctx); {
	case err != nil:
		env.Log.Warnf("Could not look for a cluster %s, which a copy of this directory may have made: %v", t.InfraID, err)
	case len(found) > 0:
		return t, list, nil
	}
	return workdir.Target{}, nil, workdir.ErrNoCluster
}

func Resources(provisioner platform.Provisioner, metadata api.Metadata) platform.Lister {
	return func(ctx context.Context) ([]platform.Resource, error) { return provisioner.Resources(ctx, metadata) }
}

func BootstrapOnly(list platform.Lister) platform.Lister {
	return func(ctx context.Context) ([]platform.Resource, error) {
		all, err := list(ctx)
		return slices.DeleteFunc(all, func(r platform.Resource) bool { return !r.Bootstrap }), err
	}
}

func Remove(ctx context.Context, env *command.Env, list platform.Lister) error {
	ctx, cancel := env.Limit(ctx, destroyTimeout)
	defer cancel()
	// A first listing that fails means missing rights or tools, which no retry mends.
	if found, err := list(ctx); err != nil || len(found) == 0 {
		return err
	}
	return platform.Destroy(ctx, env.Log, list)
}

func dryRun(ctx context.Context, env *command.Env, w io.Writer, list platform.Lister) error {
	ctx, cancel := env.Limit(ctx, destroyTimeout)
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
	env.Log.Infof("Dry run: nothing was deleted, of %d found", len(found))
	return nil
}
