// Package command holds what every use case needs: its directory, log, platforms and time limit.
package command

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// LogFile gets every level of every command that changes or waits.
const LogFile = ".openshift_install.log"

// Env is what one command runs with.
type Env struct {
	Dir       asset.Dir
	Log       logrus.FieldLogger
	Platforms []platform.Platform
	Getenv    func(name string) string
	// Timeout is the user's. Zero gives each wait its own default.
	Timeout time.Duration
	// StartLog begins to copy the log to LogFile.
	StartLog func() error
	// Terminal returns where progress may be drawn, or nil.
	Terminal func() *os.File
	Started  time.Time

	// phases have ended, and the last of them at lapped.
	phases []string
	lapped time.Time
}

// SettingPrefix starts the name of each of our environment variables.
const SettingPrefix = "OPENSHIFT_INSTALL_"

func (e *Env) Setting(name string) string { return e.Getenv(SettingPrefix + name) }

// Enabled is true for any value that does not plainly say no.
func (e *Env) Enabled(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(e.Setting(name), "false"))
	return on || err != nil
}

func (e *Env) Platform(name string) (platform.Platform, error) {
	var names []string
	for _, p := range e.Platforms {
		if p.Name() == name {
			return p, nil
		}
		names = append(names, p.Name())
	}
	return nil, fmt.Errorf("this installer does not have platform %s; it has %s", name, strings.Join(names, ", "))
}

// Limit ends ctx after the user's timeout, or else after the fallback.
func (e *Env) Limit(ctx context.Context, fallback time.Duration) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(e.Timeout, fallback)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
}

// Lap ends a phase of the command, for LogElapsed.
func (e *Env) Lap(phase string) {
	now := time.Now()
	e.phases = append(e.phases, fmt.Sprintf("%s %s", phase, now.Sub(cmp.Or(e.lapped, e.Started)).Round(100*time.Millisecond)))
	e.lapped = now
}

func (e *Env) LogElapsed() {
	if e.phases != nil {
		e.Log.Infof("Phases: %s", strings.Join(e.phases, ", "))
	}
	e.Log.Infof("Time elapsed: %s", time.Since(e.Started).Round(time.Second))
}

// CheckInstallDir keeps a mistyped --dir from passing for a directory with no cluster.
func (e *Env) CheckInstallDir() error {
	if slices.ContainsFunc([]string{installconfig.FileName, asset.StateFile, graph.MetadataFile, graph.KubeconfigFile, LogFile}, e.Dir.Has) {
		return nil
	}
	return fmt.Errorf("%s is no install directory: it has no %s and no %s; check --dir", e.Dir.Path, installconfig.FileName, graph.MetadataFile)
}

// Lock takes the directory for a command that changes it, and starts its log.
func (e *Env) Lock() (unlock func(), err error) {
	if unlock, err = e.Dir.Lock(); err != nil {
		return nil, err
	}
	if err := e.StartLog(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// WithStore runs a command that changes the directory, with its lock and its state.
func (e *Env) WithStore(run func(*asset.Store) error) error {
	unlock, err := e.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	store, err := asset.Open(e.Dir)
	if err != nil {
		return err
	}
	defer store.Close()
	return run(store)
}

// MakeDir makes the directory. Under sudo it hands a new one to the calling
// user, but never one that serves other purposes too, such as /root.
func (e *Env) MakeDir() error {
	if err := e.Dir.MkdirAll("."); err != nil {
		return err
	}
	entries, err := os.ReadDir(e.Dir.Path)
	inputs := []string{installconfig.FileName, graph.TemplatesFolder, graph.ManifestsFolder, graph.OpenshiftFolder}
	if err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !slices.Contains(inputs, e.Name()) }) {
		return err
	}
	return e.Dir.Give(".")
}

func (e *Env) Finder(name string) (platform.Finder, error) {
	p, err := e.Platform(name)
	if err != nil {
		return nil, err
	}
	finder, ok := p.(platform.Finder)
	if !ok {
		return nil, fmt.Errorf("on platform %s you make the machines, so the installer cannot find them", name)
	}
	return finder, nil
}
