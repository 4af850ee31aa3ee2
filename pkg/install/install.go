// Package install holds the use cases: it binds assets into stages, and
// creates, waits for, shows and destroys the cluster of one directory.
package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// The files and folders of an install directory.
const (
	logFile        = ".openshift_install.log"
	metadataFile   = "metadata.json"
	bootstrapFile  = "bootstrap.ign"
	kubeconfigFile = "auth/kubeconfig"
	passwordFile   = "auth/kubeadmin-password"
	kubectlFile    = "bin/kubectl"

	templatesFolder = "templates"
	manifestsFolder = "manifests"
	openshiftFolder = "openshift"
	releaseFolder   = "release"
)

// Options are what an Installer is made from.
type Options struct {
	Dir       string
	Log       *Log
	Platforms []platform.Platform
	// Getenv reads the environment.
	Getenv func(name string) string
	// Wizard asks for an install-config. It is nil when there is no one to ask.
	Wizard func(ctx context.Context) ([]byte, error)
	// Timeout limits a command that waits. Zero gives each wait its own default.
	Timeout time.Duration
}

// Installer runs one command in one install directory.
type Installer struct {
	options Options
	dir     asset.Dir
	log     *Log
	started time.Time
	// phases have ended, and the last of them at lapped.
	phases []string
	lapped time.Time

	watchBootstrap, watchInstall watcher
	// gatherBootstrap returns the last lines of the units that have failed.
	gatherBootstrap func(context.Context, GatherOptions) (string, error)
	dial            func(kubeconfig []byte) (runningCluster, error)
}

type watcher func(ctx context.Context, log logrus.FieldLogger, terminal *os.File, kubeconfig []byte, patience time.Duration) error

// New returns an Installer, and touches nothing.
func New(o Options) (*Installer, error) {
	path, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give --dir the directory that holds %s", path, installconfig.FileName)
	}
	i := &Installer{options: o, dir: asset.Dir{Path: path, Owner: sudoUser(o.Getenv)}, log: o.Log, started: time.Now()}
	i.watchBootstrap, i.watchInstall = i.informed(watch.Bootstrap), i.informed(watch.Install)
	i.dial = func(kubeconfig []byte) (runningCluster, error) { return live.Connect(i.log, kubeconfig) }
	i.gatherBootstrap = i.bundleBootstrap
	return i, nil
}

func sudoUser(getenv func(string) string) *asset.Owner {
	uid, uidErr := strconv.Atoi(getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(getenv("SUDO_GID"))
	if os.Geteuid() != 0 || uidErr != nil || gidErr != nil {
		return nil
	}
	return &asset.Owner{UID: uid, GID: gid}
}

const settingPrefix = "OPENSHIFT_INSTALL_"

func (i *Installer) setting(name string) string { return i.options.Getenv(settingPrefix + name) }

// enabled is true for any value that does not plainly say no.
func (i *Installer) enabled(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(i.setting(name), "false"))
	return on || err != nil
}

func (i *Installer) platform(name string) (platform.Platform, error) {
	var names []string
	for _, p := range i.options.Platforms {
		if p.Name() == name {
			return p, nil
		}
		names = append(names, p.Name())
	}
	return nil, fmt.Errorf("this installer does not have platform %s; it has %s", name, strings.Join(names, ", "))
}

// limit ends ctx after the user's timeout, or else after the fallback.
func (i *Installer) limit(ctx context.Context, fallback time.Duration) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(i.options.Timeout, fallback)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
}

// lap ends a phase of the command.
func (i *Installer) lap(phase string) {
	now := time.Now()
	i.phases = append(i.phases, fmt.Sprintf("%s %s", phase, now.Sub(cmp.Or(i.lapped, i.started)).Round(100*time.Millisecond)))
	i.lapped = now
}

func (i *Installer) logElapsed() {
	if i.phases != nil {
		i.log.Infof("Phases: %s", strings.Join(i.phases, ", "))
	}
	i.log.Infof("Time elapsed: %s", time.Since(i.started).Round(time.Second))
}

// checkInstallDir keeps a mistyped --dir from passing for a directory with no cluster.
func (i *Installer) checkInstallDir() error {
	if slices.ContainsFunc([]string{installconfig.FileName, asset.StateFile, metadataFile, kubeconfigFile, logFile}, i.dir.Has) {
		return nil
	}
	return fmt.Errorf("%s is no install directory: it has no %s and no %s; check --dir", i.dir.Path, installconfig.FileName, metadataFile)
}

// lock takes the directory for a command that changes it, and starts its log.
func (i *Installer) lock() (unlock func(), err error) {
	if unlock, err = i.dir.Lock(); err != nil {
		return nil, err
	}
	if err := i.log.copyTo(i.dir); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// makeDir makes the directory. Under sudo it hands a new one to the calling
// user, but never one that serves other purposes too, such as /root.
func (i *Installer) makeDir() error {
	if err := i.dir.MkdirAll("."); err != nil {
		return err
	}
	entries, err := os.ReadDir(i.dir.Path)
	inputs := []string{installconfig.FileName, templatesFolder, manifestsFolder, openshiftFolder}
	if err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !slices.Contains(inputs, e.Name()) }) {
		return err
	}
	return i.dir.Give(".")
}
