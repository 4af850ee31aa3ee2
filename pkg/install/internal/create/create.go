// Package create runs the stages of an install, and makes a running cluster match its directory.
package create

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/rollout"
	"github.com/installer/installer/pkg/install/internal/wait"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

// Stage is a step of an install. Each does the work of those before it.
type Stage string

// The stages, in order.
const (
	InstallConfig     Stage = "install-config"
	ManifestTemplates Stage = "manifest-templates"
	Manifests         Stage = "manifests"
	IgnitionConfigs   Stage = "ignition-configs"
	Cluster           Stage = "cluster"
)

// Runner runs the stages in one directory.
type Runner struct {
	*command.Env
	Waiter *wait.Waiter
	// Wizard asks for an install-config. It is nil when there is no one to ask.
	Wizard func(ctx context.Context) ([]byte, error)
	// RestartTime outlasts the restart of a lone API server, which another installer may have caused.
	RestartTime time.Duration
	// Tests replace these two.
	Dial      func(log logrus.FieldLogger, kubeconfig []byte) (*live.Cluster, error)
	DialNodes func(keys pki.Keys, entries []string) (plan.NodeAPI, error)
}

// creation is one run of a stage.
type creation struct {
	Runner
	*graph.Assets
	store *asset.Store
	// pending is what was edited since the last run. It is set once machines exist.
	pending  workdir.Pending
	reviewed bool
}

// NewRunner returns a Runner for real clusters.
func NewRunner(env *command.Env, waiter *wait.Waiter, wizard func(context.Context) ([]byte, error)) *Runner {
	dialNodes := func(keys pki.Keys, entries []string) (plan.NodeAPI, error) { return nodeapi.New(keys, entries) }
	return &Runner{Env: env, Waiter: waiter, Wizard: wizard, RestartTime: 30 * time.Second, Dial: live.Connect, DialNodes: dialNodes}
}

// Run runs a stage.
func (r Runner) Run(ctx context.Context, stage Stage) error {
	if stage == Cluster {
		return r.Cluster(ctx, ClusterOptions{})
	}
	return r.open(ctx, stage, func(c *creation) error { return c.writeStage(ctx, stage) })
}

// Cluster runs the last stage: it installs the cluster, or makes a running one match the directory.
func (r Runner) Cluster(ctx context.Context, o ClusterOptions) error {
	if o.Upgrade || o.Rollback {
		if err := r.CheckInstallDir(); err != nil {
			return err
		}
	}
	return r.inSteps(ctx, o, func(limited context.Context, run *clusterRun) (bool, error) {
		err := run.do(limited)
		// Logs are gathered after the timeout has passed.
		return !run.isLastStep(), r.Waiter.Investigate(ctx, err)
	})
}

// inSteps opens the directory anew for each step, until one says that it was the last. Only upgrades, rollbacks and rotations have several.
func (r Runner) inSteps(ctx context.Context, o ClusterOptions, step func(context.Context, *clusterRun) (more bool, err error)) error {
	if r.Timeout > 0 || o.DryRun {
		var cancel context.CancelFunc
		ctx, cancel = r.Limit(ctx, stepTimeout)
		defer cancel()
	}
	downtime := &rollout.Downtime{}
	defer downtime.Log(r.Log)
	for done, more := 0, true; more; done++ {
		err := r.open(ctx, Cluster, func(c *creation) (err error) {
			more, err = step(ctx, &clusterRun{creation: c, ClusterOptions: o, bootstrapped: c.store.Reached(asset.Bootstrapped), stepsDone: done, downtime: downtime})
			return err
		})
		if err != nil || o.DryRun {
			return err
		}
	}
	return nil
}

func (r Runner) open(ctx context.Context, stage Stage, run func(*creation) error) error {
	if err := r.MakeDir(); err != nil {
		return err
	}
	return r.WithStore(func(store *asset.Store) error {
		r.Log.Debugf("Creating %s in %s", stage, r.Dir.Path)
		o := &graph.Outside{Invoker: r.Setting("INVOKER")}
		o.Release.Options = release.Options{Log: r.Log, Override: r.Setting("RELEASE_IMAGE_OVERRIDE")}
		defer o.Release.Close()
		c := &creation{Runner: r, Assets: graph.New(store, o), store: store}
		if err := c.prepare(ctx, stage); err != nil {
			return err
		}
		return run(c)
	})
}

// prepare reads the config, and refuses what the stage cannot act on.
func (c *creation) prepare(ctx context.Context, stage Stage) error {
	if err := workdir.CheckForeignFiles(c.Env, c.store); err != nil {
		return err
	}
	// The templates are the same for every config, so they can be had before there is one.
	if stage == ManifestTemplates && !c.Dir.Has(installconfig.FileName) && !c.store.Has(graph.ConfigID) {
		return nil
	}
	if err := c.loadConfig(ctx); err != nil {
		return exit.Config.Wrap(err)
	}
	if stage == InstallConfig {
		return c.checkEdits(stage)
	}
	var err error
	if c.Outside.Platform, err = c.Platform(c.Outside.Config.Platform.Name()); err != nil {
		return exit.Config.Wrap(err)
	}
	if stage == Cluster {
		if err := c.sealIfRunning(ctx); err != nil {
			return err
		}
	}
	if err := errors.Join(c.chooseMinor(), c.checkEdits(stage)); err != nil {
		return err
	}
	// An image is one of the settings of machines.
	_, serves := c.Outside.Platform.(platform.BootServer)
	_, boots := c.Outside.Platform.(platform.Specifier)
	overridden := c.Setting("OS_IMAGE_OVERRIDE") != ""
	if c.Outside.OwnImage = overridden && (boots || serves); overridden && !c.Outside.OwnImage {
		c.Log.Warnf("%sOS_IMAGE_OVERRIDE is ignored: platform %s has no use for it", command.SettingPrefix, c.Outside.Platform.Name())
	}
	return nil
}

func (c *creation) writeStage(ctx context.Context, stage Stage) error {
	switch stage {
	case InstallConfig:
		return c.write(ctx, "Install-Config", []string{"."}, c.Config)
	case ManifestTemplates:
		nodes := []asset.Node{c.Templates}
		if c.Outside.ConfigText != nil {
			nodes = append(nodes, c.Config)
		}
		return c.write(ctx, "Manifest templates", []string{graph.TemplatesFolder}, nodes...)
	case Manifests:
		return c.write(ctx, "Manifests", []string{graph.ManifestsFolder, graph.OpenshiftFolder}, c.MachineFiles, c.Manifests, c.Objects, c.Roles)
	case IgnitionConfigs:
		if err := c.checkAuthorities(ctx); err != nil {
			return err
		}
		if err := c.write(ctx, "Ignition-Configs", []string{".", "auth"}, c.Bootstrap, c.Pointers, c.Auth, c.MetadataFile, c.Network); err != nil {
			return err
		}
		c.noteSupport()
		c.announceNetwork()
		return c.exportRelease(ctx)
	}
	return fmt.Errorf("there is no stage %q", stage)
}

// write is a stage that ends with files.
func (c *creation) write(ctx context.Context, title string, folders []string, stage ...asset.Node) error {
	c.Request(stage...)
	if err := c.resolve(ctx, stage...); err != nil {
		return err
	}
	if err := c.Commit(); err != nil {
		return err
	}
	paths := make([]string, len(folders))
	for n, folder := range folders {
		paths[n] = c.Dir.Join(folder)
	}
	c.Log.Infof("%s created in: %s", title, strings.Join(paths, " and "))
	return nil
}

// resolve adds the assets that only keep records.
func (c *creation) resolve(ctx context.Context, stage ...asset.Node) error {
	if !c.store.Sealed() && c.Outside.ConfigText != nil {
		stage = append(stage, c.Defaults)
		if slices.Contains(stage, c.Bootstrap) {
			stage = append(stage, c.IgnitionSources)
		}
	}
	if slices.Contains(stage, c.Bootstrap) || slices.Contains(stage, asset.Node(c.Objects)) {
		// First, since the other assets can take much longer.
		if err := c.review(ctx); err != nil {
			return err
		}
	}
	return c.Resolve(ctx, stage...)
}
