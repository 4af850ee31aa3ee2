// Package power stops and starts a cluster's machines. It goes by the state, so edits that are not applied yet do not matter.
package power

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/create"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/lease"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/wait"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

const timeout = 30 * time.Minute

type run struct {
	*create.Runner
	store    *asset.Store
	stopper  platform.Stopper
	cluster  platform.Cluster
	machines []platform.Machine
}

func withCluster(ctx context.Context, runner *create.Runner, do func(run, context.Context) error) error {
	if err := runner.CheckInstallDir(); err != nil {
		return err
	}
	ctx, cancel := runner.Limit(ctx, timeout)
	defer cancel()
	return runner.WithStore(func(store *asset.Store) error {
		t, err := workdir.ReadTarget(runner.Env)
		if err != nil {
			return err
		}
		provisioner, err := workdir.ProvisionerOf(runner.Env, t, "power off the workers and then the masters yourself, and power them on in any order")
		if err != nil {
			return err
		}
		stopper, ok := provisioner.(platform.Stopper)
		if !ok {
			return fmt.Errorf("platform %s cannot stop and start machines", t.Platform)
		} else if !store.Reached(asset.Bootstrapped) {
			return errors.New("this directory has no cluster that has bootstrapped; run `create cluster`")
		}
		unlock, err := lease.LockOnHost(ctx, t.ClusterID)
		if err != nil {
			return err
		}
		defer unlock()
		r := run{Runner: runner, store: store, stopper: stopper}
		if r.cluster, err = workdir.RecordedCluster(runner.Env, store, t, provisioner); err != nil {
			return err
		}
		if r.machines, err = stopper.Machines(ctx, r.cluster); err != nil {
			return exit.Infrastructure.Wrap(err)
		} else if len(r.machines) == 0 {
			return fmt.Errorf("the machines of cluster %s are gone; run `restore cluster` or `destroy cluster`", t.InfraID)
		}
		return do(r, ctx)
	})
}

// Stop powers off the workers, and then the masters together, so that no member of etcd falls behind the others.
func Stop(ctx context.Context, runner *create.Runner) error {
	return withCluster(ctx, runner, run.stop)
}

func (r run) stop(ctx context.Context) error {
	var workers, masters []platform.Machine
	for _, m := range r.machines {
		if slices.ContainsFunc(r.cluster.Machines, func(listed api.Machine) bool { return listed.Name == m.Name && listed.Pool == api.MasterPool }) {
			masters = append(masters, m)
		} else {
			workers = append(workers, m)
		}
	}
	r.Log.Info("Stopping the workers, and then the masters...")
	for _, machines := range [][]platform.Machine{workers, masters} {
		if err := r.stopper.Stop(ctx, r.cluster, machines); err != nil {
			return exit.Infrastructure.Wrap(err)
		}
	}
	if gateway, ok := r.stopper.(platform.GatewayStopper); ok {
		if err := gateway.StopGateway(ctx, r.cluster); err != nil {
			return exit.Infrastructure.Wrap(err)
		}
	}
	r.Log.Info("The cluster is stopped; `start cluster` starts it")
	r.LogElapsed()
	return nil
}

// Start powers on the machines, and returns when the cluster is healthy.
func Start(ctx context.Context, runner *create.Runner) error {
	return withCluster(ctx, runner, run.start)
}

func (r run) start(ctx context.Context) error {
	started, err := r.stopper.Start(ctx, r.cluster)
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	} else if started != nil {
		r.Log.Infof("Started %s", output.Summarize(started))
	}
	if err := r.Waiter.API(ctx); err != nil {
		return err
	}
	kubeconfig, err := workdir.RecordedKubeconfig(r.Env, r.store)
	if err != nil {
		return err
	}
	cluster, err := r.Dial(r.Log, kubeconfig)
	if err != nil {
		return err
	}
	// The masters' last report is from before the stop.
	if err := cluster.Recheck(ctx); err != nil {
		return exit.Cluster.Wrap(err)
	}
	if err := r.Waiter.Install(ctx, wait.Options{Quiet: true}); err != nil {
		return err
	}
	r.Log.Info("The cluster is running")
	r.Waiter.LogApplications()
	r.LogElapsed()
	return nil
}
