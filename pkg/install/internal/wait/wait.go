// Package wait waits for the steps of an install, and says what the user can do then.
package wait

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/gather"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// Waiter runs the waits of one command. Tests replace its functions.
type Waiter struct {
	*command.Env
	WatchAPI, WatchBootstrap, WatchInstall Watcher
	// GatherBootstrap returns the last lines of the units that have failed.
	GatherBootstrap func(context.Context) (string, error)
}

// Watcher returns when a cluster has reached a goal.
type Watcher func(ctx context.Context, log logrus.FieldLogger, terminal *os.File, cluster watch.Cluster) error

// New returns a Waiter for the directory's real cluster.
func New(env *command.Env) *Waiter {
	return &Waiter{Env: env, WatchAPI: watch.API, WatchBootstrap: watch.Bootstrap, WatchInstall: watch.Install, GatherBootstrap: func(ctx context.Context) (string, error) {
		return gather.BundleBootstrap(ctx, env, gather.Options{})
	}}
}

// Without --timeout, a wait ends after this long with no progress.
const (
	bootstrapTimeout = 30 * time.Minute
	installTimeout   = 40 * time.Minute
)

// ForBootstrap returns once the cluster no longer needs its bootstrap machine.
// It needs only auth/kubeconfig, and takes no lock.
func (w *Waiter) ForBootstrap(ctx context.Context) error {
	if err := w.beginWait(); err != nil {
		return err
	}
	if err := w.Bootstrap(ctx); err != nil {
		return w.Investigate(ctx, err)
	}
	w.Log.Info("It is now safe to remove the bootstrap resources")
	w.LogElapsed()
	return nil
}

// ForInstall returns once the cluster is ready for use. It needs only auth/kubeconfig, and takes no lock.
func (w *Waiter) ForInstall(ctx context.Context) error {
	if err := w.beginWait(); err != nil {
		return err
	}
	if err := w.Install(ctx, Options{}); err != nil {
		return err
	}
	w.LogInstalled()
	return nil
}

func (w *Waiter) beginWait() error {
	if _, err := workdir.Kubeconfig(w.Env); err != nil {
		return err
	}
	if err := w.StartLog(); err != nil {
		w.Log.Warnf("Waiting without a log file: %v", err)
	}
	return nil
}

// Options vary a wait for a cluster that was installed before.
type Options struct {
	// Quiet leaves out of the log what holds from the start.
	Quiet bool
	// Away names nodes that are not waited for.
	Away []string
}

// API returns once a cluster that has bootstrapped answers again.
func (w *Waiter) API(ctx context.Context) error {
	return exit.Cluster.Wrap(w.await(ctx, "the API to answer", bootstrapTimeout, w.WatchAPI, Options{}))
}

// Bootstrap returns once the bootstrap machine may go.
func (w *Waiter) Bootstrap(ctx context.Context) error {
	return exit.Bootstrap.Wrap(w.await(ctx, "bootstrapping to complete", bootstrapTimeout, w.WatchBootstrap, Options{}))
}

// Install returns once the cluster is ready for use.
func (w *Waiter) Install(ctx context.Context, o Options) error {
	what := "the cluster to initialize"
	if o.Quiet {
		what = "the cluster to be healthy"
	}
	return exit.Cluster.Wrap(w.await(ctx, what, installTimeout, w.WatchInstall, o))
}

// unfinished is the error of a wait that ended before its goal.
type unfinished struct{ error }

func (u unfinished) Unwrap() error { return u.error }

// Resumable has the command line print the command that goes on.
func (unfinished) Resumable() {}

func (w *Waiter) await(ctx context.Context, what string, timeout time.Duration, watch Watcher, o Options) error {
	kubeconfig, err := workdir.Kubeconfig(w.Env)
	if err != nil {
		return err
	}
	cluster, err := Expect(w.Env)
	if err != nil {
		w.Log.Debugf("The wait will not name missing machines: %v", err)
	}
	cluster.Kubeconfig, cluster.Quiet, cluster.Away = kubeconfig, o.Quiet, o.Away
	if w.Timeout == 0 {
		cluster.Patience = timeout
		w.Log.Infof("Waiting up to %s for %s, and longer while there is progress...", timeout, what)
	} else {
		var cancel context.CancelFunc
		ctx, cancel = w.Limit(ctx, 0)
		defer cancel()
		deadline, _ := ctx.Deadline()
		w.Log.Infof("Waiting up to %s for %s...", time.Until(deadline).Round(time.Second), what)
	}
	if err := watch(ctx, w.Log, w.Terminal(), cluster); err != nil {
		return unfinished{err}
	}
	return nil
}

// LogInstalled says how to reach the cluster.
func (w *Waiter) LogInstalled() {
	w.Log.Info("Install complete!")
	w.Log.Info("To access the cluster as the system:admin user, run")
	w.Log.Infof("    export KUBECONFIG=%s", shellquote.Join(w.Dir.Join(graph.KubeconfigFile)))
	if w.Dir.Has(graph.KubectlFile) {
		w.Log.Infof("The release's kubectl is %s", shellquote.Join(w.Dir.Join(graph.KubectlFile)))
	}
	if w.Dir.Has(graph.PasswordFile) {
		w.Log.Infof("The kubeadmin password, a cluster-admin bearer token, is in %s", w.Dir.Join(graph.PasswordFile))
	}
	w.LogApplications()
	w.LogElapsed()
}

// LogApplications says how a browser on this host reaches an Ingress, if it can.
func (w *Waiter) LogApplications() {
	store, err := asset.Read(w.Dir)
	if err != nil {
		return
	}
	if config, err := workdir.RecordedConfig(store); err == nil && config.ApplicationURLs() != nil {
		w.Log.Infof("An Ingress for the host NAME.apps.localhost answers at %s; its CA is in %s", strings.Join(config.ApplicationURLs(), " and "), w.Dir.Join(graph.CAFile))
	}
}

// Investigate follows a failed bootstrap with a bundle, and adds the units that are failing to the error.
func (w *Waiter) Investigate(ctx context.Context, cause error) error {
	if exit.CodeOf(cause) != exit.Bootstrap || ctx.Err() != nil {
		return cause
	}
	ctx, cancel := context.WithTimeout(ctx, gather.Timeout)
	defer cancel()
	failed, err := w.GatherBootstrap(ctx)
	if err != nil {
		w.Log.Warnf("No logs were gathered: %v", err)
	}
	return fmt.Errorf("%w\n%s", cause, failed)
}
