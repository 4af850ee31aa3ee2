package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/kballard/go-shellquote"
)

// Without --timeout, a wait ends after this long with no progress.
const (
	bootstrapTimeout = 30 * time.Minute
	installTimeout   = 40 * time.Minute
)

// WaitForBootstrap returns once the cluster no longer needs its bootstrap machine.
// It needs only auth/kubeconfig, and takes no lock.
func (i *Installer) WaitForBootstrap(ctx context.Context) error {
	if err := i.beginWait(); err != nil {
		return err
	}
	if err := i.awaitBootstrap(ctx); err != nil {
		return i.investigate(ctx, err)
	}
	i.log.Info("It is now safe to remove the bootstrap resources")
	i.logElapsed()
	return nil
}

// WaitForInstall returns once the cluster is ready for use. It needs only auth/kubeconfig, and takes no lock.
func (i *Installer) WaitForInstall(ctx context.Context) error {
	if err := i.beginWait(); err != nil {
		return err
	}
	return i.waitForInstall(ctx)
}

func (i *Installer) waitForInstall(ctx context.Context) error {
	if err := i.awaitInstall(ctx); err != nil {
		return err
	}
	i.logInstalled()
	return nil
}

func (i *Installer) beginWait() error {
	if _, err := i.kubeconfig(); err != nil {
		return err
	}
	if err := i.log.copyTo(i.dir); err != nil {
		i.log.Warnf("Waiting without a log file: %v", err)
	}
	return nil
}

func (i *Installer) kubeconfig() ([]byte, error) {
	data, err := os.ReadFile(i.dir.Join(kubeconfigFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s, which `create ignition-configs` and `create cluster` write; check --dir", i.dir.Path, kubeconfigFile)
	} else if err != nil {
		return nil, err
	}
	return i.reaching(data)
}

func (i *Installer) awaitBootstrap(ctx context.Context) error {
	return exitBootstrap.wrap(i.await(ctx, "bootstrapping to complete", bootstrapTimeout, i.watchBootstrap))
}

func (i *Installer) awaitInstall(ctx context.Context) error {
	return exitCluster.wrap(i.await(ctx, "the cluster to initialize", installTimeout, i.watchInstall))
}

func (i *Installer) await(ctx context.Context, what string, timeout time.Duration, watch watcher) error {
	kubeconfig, err := i.kubeconfig()
	if err != nil {
		return err
	}
	if i.options.Timeout == 0 {
		i.log.Infof("Waiting up to %s for %s, and longer while there is progress...", timeout, what)
		return watch(ctx, i.log, i.log.liveTerminal(), kubeconfig, timeout)
	}
	ctx, cancel := i.limit(ctx, 0)
	defer cancel()
	deadline, _ := ctx.Deadline()
	i.log.Infof("Waiting up to %s for %s...", time.Until(deadline).Round(time.Second), what)
	return watch(ctx, i.log, i.log.liveTerminal(), kubeconfig, 0)
}

func (i *Installer) logInstalled() {
	i.log.Info("Install complete!")
	i.log.Info("To access the cluster as the system:admin user, run")
	i.log.Infof("    export KUBECONFIG=%s", shellquote.Join(i.dir.Join(kubeconfigFile)))
	if i.dir.Has(kubectlFile) {
		i.log.Infof("The release's kubectl is %s", shellquote.Join(i.dir.Join(kubectlFile)))
	}
	if i.dir.Has(passwordFile) {
		i.log.Infof("The kubeadmin password, a cluster-admin bearer token, is in %s", i.dir.Join(passwordFile))
	}
	i.logElapsed()
}
