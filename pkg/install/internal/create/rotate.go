package create

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// A rotation is a row of three changes. Each gives the directory the credentials of its step, rolls them out, and verifies the result.

// rotationRun is one of those steps.
type rotationRun struct {
	*clusterRun
	parts    rotate.Parts
	rotation rotate.Record
	// begins is set until the directory has a record of the rotation.
	begins bool
}

// Rotate replaces some of a running cluster's credentials, or resumes doing so. Of the options, it takes those for the plan.
func (r Runner) Rotate(ctx context.Context, parts rotate.Parts, o ClusterOptions) error {
	if err := r.CheckInstallDir(); err != nil {
		return err
	}
	return r.inSteps(ctx, o, func(ctx context.Context, c *clusterRun) (bool, error) {
		c.command = parts.Command()
		run := &rotationRun{parts: parts, clusterRun: c}
		err := run.runSteps(ctx, run.steps())
		return run.rotation.Running(), err
	})
}

func (c *rotationRun) steps() []step {
	always := func() bool { return true }
	dry := func() bool { return c.DryRun }
	changing := func() bool { return !c.DryRun }
	return []step{
		{always, c.checkNoRestore},
		{always, c.checkDirectory},
		{always, c.chooseCredentials},
		{always, c.describeCluster},
		{changing, c.lockOnHost},
		{always, c.findMachines},
		{changing, c.startMachines},
		{dry, c.requireAPI},
		{always, c.checkLastChange},
		{always, c.planStep},
		{always, c.printStep},
		{changing, c.takeLease},
		{changing, c.takeCredentials},
		{changing, c.rollOut},
		{changing, c.verifyStep},
		{changing, c.recordStep},
	}
}

// checkDirectory keeps a rotation apart from other changes, so that a failure has one cause.
func (c *rotationRun) checkDirectory(ctx context.Context) error {
	if !c.bootstrapped {
		return errNoCluster
	}
	if edits := c.pending.Names(); edits != nil {
		return exit.Config.Wrap(fmt.Errorf("these edits are not applied yet: %s\nApply them with `create cluster`, or undo them until after the rotation", output.Summarize(edits)))
	}
	if err := c.chooseRelease(ctx); err != nil {
		return err
	}
	if c.otherRelease != nil {
		return fmt.Errorf("%w; run `upgrade cluster` first, or rotate with the installer that the cluster has", c.otherRelease)
	}
	entries, err := c.Survey()
	var edited []string
	for _, entry := range entries {
		pointer := strings.HasSuffix(entry.Path, graph.IgnitionSuffix) && !strings.Contains(entry.Path, "/") && entry.Path != graph.BootstrapFile
		rewritten := pointer && c.parts.Has(rotate.CAs, rotate.PoolTokens) || entry.Path == graph.KubeconfigFile && c.rewritesAuth()
		if rewritten && entry.Status == asset.Edited {
			edited = append(edited, entry.Path)
		}
	}
	if edited != nil {
		return exit.Config.Wrap(fmt.Errorf("the rotation must write %s again, which you or a client have edited. Nothing was written. "+
			"Move your version elsewhere, and run `%s` again", strings.Join(edited, " and "), c.command))
	}
	return err
}

func (c *rotationRun) rewritesAuth() bool {
	return c.parts.Has(rotate.Kubeconfig, rotate.KubeadminPassword)
}

// chooseCredentials works out the step, and gives its credentials to the graph.
func (c *rotationRun) chooseCredentials(context.Context) error {
	has, err := graph.RecallCredentials(c.store)
	if err != nil {
		return err
	}
	switch c.rotation, err = rotate.Read(c.store); {
	case err != nil:
	case !c.rotation.Running():
		c.begins = true
		c.rotation, err = rotate.New(c.parts, has, time.Now())
	case !slices.Equal(c.rotation.Parts, c.parts):
		err = unfinishedRotation(c.rotation)
	}
	if err != nil {
		return err
	}
	next, err := c.rotation.Apply(has)
	if err != nil {
		return err
	}
	if c.rewritesAuth() {
		c.Thaw(c.Auth)
	}
	return c.Assets.Rotate(c.store, next)
}

func (c *rotationRun) requireAPI(ctx context.Context) error {
	if err := c.connect(); err != nil || c.cluster.Answers(ctx) {
		return err
	}
	return exit.Cluster.Wrap(errors.New("the API does not answer, so there is nothing to compare the directory with"))
}

// planStep refuses to leave a node behind: one that has missed two steps could never return.
func (c *rotationRun) planStep(ctx context.Context) error {
	if err := c.makePlan(ctx); err != nil {
		return err
	}
	// Even where no node changes, the pools must be published with the step's tokens and number.
	c.plan.Resume = true
	// The state has no record yet of a rotation that begins.
	for n, pool := range c.plan.Desired.Pools {
		c.plan.Desired.Pools[n].StandbyTokenHash = c.rotation.StandbyTokenHash(pool.Pool)
	}
	if c.plan.Away == nil {
		return nil
	}
	state := "The cluster still accepts the old credentials"
	if c.begins {
		state = "Nothing was changed"
	} else if c.rotation.Step == rotate.DropOld {
		state = "The rotation stays in its last step"
	}
	return exit.Cluster.Wrap(fmt.Errorf("a rotation needs every node, and these do not answer: %s. %s.\n"+
		"Bring them back, or replace them with `replace machine`, and run `%s` again", strings.Join(c.plan.Away, ", "), state, c.command))
}

// printStep shows the plan of this step. That of the first one also names the steps after it.
func (c *rotationRun) printStep(context.Context) error {
	document := c.plan.Document()
	document.Steps = slices.Insert(document.Steps, 0, plan.Step{Action: c.rotation.Step.Action(), Targets: c.parts.Names()})
	if c.stepsDone > 0 {
		document.Notes = nil
	} else {
		for later := c.rotation.Step + 1; later <= rotate.DropOld; later++ {
			document.Steps = append(document.Steps, plan.Step{Action: later.Action(), Targets: c.parts.Names()})
		}
		document.Notes = append(document.Notes, c.notes()...)
	}
	if c.stepsDone == 0 && (c.DryRun || c.Format != "") {
		if err := document.Write(c.Output, c.Format); err != nil {
			return err
		}
	}
	if c.DryRun {
		c.Log.Infof("Dry run: nothing was changed, of %d planned", len(document.Steps))
		return nil
	}
	c.Log.Infof("Step %d of %d: %s credentials", c.rotation.Step, rotate.DropOld, c.rotation.Step.Action())
	document.Log(c.Log)
	return nil
}

func (c *rotationRun) notes() (notes []string) {
	if c.parts.Has(rotate.Kubeconfig) {
		notes = append(notes, "Every kubeconfig of this cluster stops working, and "+graph.KubeconfigFile+" is written again")
	}
	if c.machines == nil && c.parts.Has(rotate.CAs, rotate.PoolTokens) {
		notes = append(notes, "The pools' "+graph.IgnitionSuffix+" files are written again, and copies of the old ones stop working")
	}
	if upgrade, _ := workdir.ReadUpgrade(c.store); holdsRevisions(upgrade) {
		notes = append(notes, "`rollback cluster` can no longer undo the last upgrade, whose earlier revisions hold the old keys")
	}
	return notes
}

func holdsRevisions(u workdir.Upgrade) bool { return u.Before != nil && u.Before.Pools != nil }

// takeCredentials records the new ones before any node hears of them, and then commits the directory.
func (c *rotationRun) takeCredentials(ctx context.Context) error {
	upgrade, err := workdir.ReadUpgrade(c.store)
	if err == nil && holdsRevisions(upgrade) {
		err = workdir.SaveUpgrade(c.store, workdir.Upgrade{})
	}
	if err != nil {
		return err
	}
	if err := rotate.Save(c.store, c.rotation); err != nil {
		return err
	}
	before := c.store.LastUsed(graph.AuthID, graph.KubeconfigFile)
	if err := c.takeEdits(ctx); err != nil {
		return err
	}
	// Where no DNS serves the API's name, the kubeconfig must go on dialing the platform's endpoint.
	if dialing, err := workdir.Reaching(c.Env, before); err != nil || !bytes.Equal(dialing, before) {
		return err
	}
	kubeconfig, err := workdir.RecordedKubeconfig(c.Env, c.store)
	if err != nil {
		return err
	}
	return c.store.Amend(graph.AuthID, graph.KubeconfigFile, kubeconfig)
}

// recordStep comes last, so a run that is cut short verifies the step again.
func (c *rotationRun) recordStep(context.Context) error {
	if c.rotation.Step < rotate.DropOld {
		c.rotation.Step++
		return rotate.Save(c.store, c.rotation)
	}
	c.rotation = rotate.Record{}
	if err := rotate.Save(c.store, c.rotation); err != nil {
		return err
	}
	c.downtime.Log(c.Log)
	c.Log.Infof("Rotated: %s", strings.Join(c.parts.Names(), ", "))
	c.Log.Warn("Only this directory has the new credentials. Run `create backup`, and replace any copies of the directory")
	c.LogElapsed()
	return nil
}
