package create

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/lease"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/rollout"
	"github.com/installer/installer/pkg/install/internal/wait"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// ClusterOptions vary the stage Cluster.
type ClusterOptions struct {
	// DryRun prints the plan to Output, and changes nothing.
	DryRun bool
	// TakeOver lets a directory that is behind its cluster change it.
	TakeOver bool
	// Upgrade moves a running cluster to the installer's release.
	Upgrade bool
	// Reversible holds back what a rollback could not undo. ReleasePath is a release to move to instead of the installer's.
	Reversible  bool
	ReleasePath string
	// Rollback moves it to the release that it had before.
	Rollback bool
	// Replace names machines to make anew. Confirm fails unless the user agrees to a loss of data; nil never agrees.
	Replace []string
	Confirm func(ctx context.Context, question string) error
	// Output gets the plan in a dry run, and whenever there is a Format.
	Output io.Writer
	Format output.Format
}

// clusterRun is one run of `create cluster`, or one step of an upgrade or a rollback.
// Its steps fill in the fields in turn.
type clusterRun struct {
	*creation
	ClusterOptions
	// command is the one that resumes the run, if that is not `create cluster`.
	command string
	// abort ends the run with a cause.
	abort context.CancelCauseFunc
	// cleanUps are called at the end, the last first.
	cleanUps []func()

	// bootstrapped is set if the cluster had bootstrapped before this run.
	bootstrapped bool
	// otherRelease, if set, says how the installer's release differs from the cluster's.
	otherRelease error
	// learnedRelease is set if --take-over has found that the cluster has another release than the directory knew.
	learnedRelease bool
	// step is nil for `create cluster`. stepsDone counts the steps before it.
	step      *releaseStep
	stepsDone int
	downtime  *rollout.Downtime
	// committed is set once the directory has taken its edits.
	committed bool
	// restarted is set if machines were off, or the API did not answer.
	restarted bool

	// machines is nil where the user makes them.
	machines *machineSet
	cluster  *live.Cluster
	record   lease.Record
	survey   plan.Survey
	plan     plan.Plan
	held     *lease.Held
}

// step is skipped unless its condition holds when its turn comes.
type step struct {
	when func() bool
	run  func(context.Context) error
}

// steps is all that `create cluster` does. Each step does only what is still missing, so running the command again resumes.
func (c *clusterRun) steps() []step {
	always := func() bool { return true }
	installing := func() bool { return !c.bootstrapped }
	changing := func() bool { return c.bootstrapped || c.lastChange().Unfinished }
	upgrading := func() bool { return c.Upgrade }
	moving := func() bool { return c.step != nil }
	return []step{
		{always, c.checkNoRestore},
		{c.isReplacing, c.checkReplace},
		{always, c.chooseRelease},
		{always, c.describeCluster},
		{always, c.lockOnHost},
		{always, c.findMachines},
		{c.replacesGateway, c.replaceGateway},

		{installing, c.checkAuthorities},
		{installing, c.preflight},
		{installing, c.loadRelease},
		{installing, c.writeFiles},
		{installing, c.provision},
		{installing, c.awaitBootstrap},
		{installing, c.recordInstall},

		{changing, c.startMachines},
		{changing, c.checkLastChange},
		{changing, c.makePlan},
		{moving, c.checkStep},
		{changing, c.printPlan},
		{changing, c.confirmVolumes},
		{changing, c.takeLease},
		{moving, c.beginStep},
		{changing, c.takeEdits},
		{upgrading, c.prepareUpgrade},
		{upgrading, c.keepSnapshot},
		{upgrading, c.saveSnapshot},
		{changing, c.rollOut},
		{changing, c.renewRestored},
		{moving, c.endStep},

		{c.isLastStep, c.removeBootstrap},
		{c.isLastStep, c.awaitInstall},
		{c.isLastStep, c.endRestore},
	}
}

// dryRunSteps touch no machine. Before an install they write the files of the earlier stages.
func (c *clusterRun) dryRunSteps() []step {
	always := func() bool { return true }
	installing := func() bool { return !c.bootstrapped }
	changing := func() bool { return c.bootstrapped && !c.replacesGateway() }
	return []step{
		{always, c.checkNoRestore},
		{c.isReplacing, c.checkReplace},
		{always, c.chooseRelease},
		{always, c.describeCluster},
		{always, c.findMachines},
		{c.replacesGateway, c.printGatewayPlan},
		{installing, c.preflight},
		{installing, c.printInstallPlan},
		{changing, c.printChangePlan},
	}
}

func (c *clusterRun) isReplacing() bool { return c.Replace != nil }

func (c *clusterRun) isLastStep() bool { return c.step == nil || c.step.isLast() }

func (c *clusterRun) do(ctx context.Context) error {
	if c.DryRun {
		return c.runSteps(ctx, c.dryRunSteps())
	}
	return c.runSteps(ctx, c.steps())
}

func (c *clusterRun) runSteps(ctx context.Context, steps []step) error {
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	defer func() {
		for _, cleanUp := range slices.Backward(c.cleanUps) {
			cleanUp()
		}
	}()
	for _, s := range steps {
		if s.when() {
			if err := s.run(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// stepTimeout limits a step that waits, where the user gave no timeout.
const stepTimeout = 30 * time.Minute

// lastChange is zero in a damaged state, which the first write to the record reports.
func (c *creation) lastChange() workdir.LastChange {
	last, _ := workdir.ReadLastChange(c.store)
	return last
}

func (c *creation) recordChange(edit func(*workdir.LastChange)) error {
	return workdir.UpdateLastChange(c.store, edit)
}

// describeCluster works out the machines, without writing a file.
func (c *clusterRun) describeCluster(ctx context.Context) error {
	provisioner, provisions := c.Provisioner()
	if !provisions && !c.store.Sealed() {
		return fmt.Errorf("on platform %s you make the machines: run `create ignition-configs`, boot them from bootstrap.ign, "+
			"master.ign and worker.ign, then run `wait-for bootstrap-complete` and `wait-for install-complete`. "+
			"Once its API answers, `create cluster` applies your edits to the cluster", c.Outside.Platform.Name())
	}
	// OpenTofu would delete all that is in a state which is not ours.
	if theirs := workdir.ProvisioningFiles(c.Env); len(theirs) > 0 && !c.store.Sealed() {
		return fmt.Errorf("this install did not write %s; move that elsewhere, or use another directory", output.Summarize(theirs))
	}
	if err := c.Resolve(ctx, c.Site, c.Metadata, c.Fleet); err != nil || !provisions {
		return err
	}
	c.machines = newMachineSet(c, provisioner)
	return c.machines.checkEdits()
}

func (c *clusterRun) preflight(ctx context.Context) error {
	if c.machines == nil || c.Enabled("SKIP_PREFLIGHT_VALIDATIONS") {
		return nil
	}
	return exit.Infrastructure.Wrap(c.machines.provisioner.Check(ctx, c.machines.cluster))
}

// writeFiles puts on disk all that a resume or a destroy needs.
func (c *clusterRun) writeFiles(ctx context.Context) error {
	if c.committed {
		return nil
	}
	if err := c.resolveFiles(ctx); err != nil {
		return err
	}
	// First, so that no kill leaves the directory with manifests of which the bootstrap machine knows nothing.
	if !c.bootstrapped && c.store.Sealed() && c.pending.Files != nil {
		if err := workdir.UpdateLastChange(c.store, func(last *workdir.LastChange) { last.Unfinished = true }); err != nil {
			return err
		}
	}
	c.committed = true
	return c.Commit()
}

// resolveFiles finds every conflict between an edit and a generated file, and writes nothing.
func (c *clusterRun) resolveFiles(ctx context.Context) error {
	stage := []asset.Node{c.Objects, c.Roles, c.Pointers, c.Auth, c.MetadataFile, c.ConfigServer, c.Journal}
	if c.machines == nil {
		return c.resolve(ctx, append(stage, c.Network)...)
	}
	if c.hasKubectl(ctx) {
		stage = append(stage, c.Kubectl)
	}
	// People delete bootstrap.ign once it has served, for the keys in it.
	if !c.bootstrapped {
		stage = append(stage, c.Bootstrap)
	}
	return c.resolve(ctx, stage...)
}

func (c *clusterRun) removeBootstrap(ctx context.Context) error {
	if c.machines == nil {
		return nil
	}
	return c.machines.removeBootstrap(ctx)
}

func (c *clusterRun) awaitInstall(ctx context.Context) error {
	c.downtime.Log(c.Log)
	if c.step == nil || !c.step.healthy {
		if err := c.awaitHealth(ctx); err != nil {
			return err
		}
	}
	if away := c.awayNodes(); away != nil {
		c.Log.Warnf("The cluster has followed the directory, but for the nodes that are away: %s", output.Summarize(away))
	}
	if err := c.store.Advance(asset.Finished); err != nil {
		return err
	}
	if c.lastChange().Asked != nil {
		if err := c.recordChange(func(last *workdir.LastChange) { last.Asked = nil }); err != nil {
			return err
		}
	}
	if c.step == nil {
		c.Waiter.LogInstalled()
	} else {
		c.adviseOnRelease()
		c.LogElapsed()
	}
	return nil
}

func (c *clusterRun) awaitHealth(ctx context.Context) error {
	defer c.Lap("operators")
	defer c.watchData(ctx, true)()
	return c.Waiter.Install(ctx, wait.Options{Quiet: c.store.Finished(), Away: c.awayNodes()})
}
