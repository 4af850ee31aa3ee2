package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/rollout"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/pki"
)

// bootTime is how long a machine that was just started gets to answer.
const bootTime = 2 * time.Minute

// startMachines makes and deletes none, so it is safe before the cluster can say whether this directory is current.
func (c *clusterRun) startMachines(ctx context.Context) error {
	if c.machines != nil && c.bootstrapped {
		started, err := c.machines.Start(ctx)
		if c.restarted = c.restarted || started; err != nil {
			return exit.Infrastructure.Wrap(err)
		}
		c.cleanUps = append(c.cleanUps, c.machines.keepRunning(ctx))
	}
	if err := c.connect(); err != nil || c.cluster.Answers(ctx) {
		return err
	}
	defer c.Lap("starting")
	c.Log.Info("The API does not answer")
	if err := c.checkQuorum(ctx); err != nil {
		return err
	}
	defer c.watchData(ctx, false)()
	if c.isReplacing() {
		return c.awaitAPIToReplace(ctx)
	}
	if c.machines != nil && !c.restarted && c.store.Reached(asset.Bootstrapped) && !c.cluster.AnswersWithin(ctx, c.RestartTime) {
		if err := c.repairRoute(ctx); err != nil {
			return err
		}
	}
	c.restarted = true
	return c.Waiter.API(ctx)
}

// repairRoute has the platform make again what leads to the API, such as a balancer, when no machine is off. It adds no worker.
func (c *clusterRun) repairRoute(ctx context.Context) error {
	fleet, err := c.machines.latest(ctx)
	if err != nil {
		return exit.Infrastructure.Wrap(err)
	}
	if _, err := fleet.Plan(nil); err != nil {
		return c.explainPlanError(err)
	}
	if err := c.loadRelease(ctx); err != nil {
		return err
	}
	c.Log.Info("Making sure that the infrastructure around the machines is there...")
	return c.machines.provisionExisting(ctx, fleet)
}

func (c *clusterRun) explainPlanError(err error) error {
	if unknown, ok := errors.AsType[plan.UnknownMachinesError](err); ok {
		return c.refuse(unknown.Error())
	}
	return exit.Cluster.WrapUnlessSet(err)
}

func (c *clusterRun) makePlan(ctx context.Context) error {
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if !c.bootstrapped {
		if err := c.awaitMasterNodes(ctx); err != nil {
			return exit.Cluster.Wrap(err)
		}
	}
	if err := c.loadRelease(ctx); err != nil {
		return err
	}
	if err := c.resolveFiles(ctx); err != nil {
		return err
	}
	if err := c.prepareSurvey(ctx); err != nil {
		return err
	}
	var err error
	if c.plan, err = c.survey.Plan(ctx); err != nil {
		return c.explainPlanError(err)
	}
	if c.plan.Add == nil && c.plan.Replace == nil && c.plan.MasterSteps == nil && !c.TakeOver && !c.addsRights() {
		return nil
	}
	if c.Upgrade && c.plan.Adopt != nil && c.plan.Add != nil && !c.lastChange().Unfinished {
		return fmt.Errorf("%s is missing; run `create cluster` before the upgrade", c.plan.Add[0].Name)
	}
	return c.preflight(ctx)
}

// addsRights reports whether an add-on that needs rights in the cloud has been turned on.
func (c *clusterRun) addsRights() bool {
	before := c.pending.Before
	return before != nil && slices.ContainsFunc(addon.Among(c.Outside.Release.Options.Addons), func(a addon.Addon) bool {
		return len(a.Rights("")) > 0 && !slices.Contains(before.Addons, a.Listed())
	})
}

func (c *clusterRun) prepareSurvey(ctx context.Context) (err error) {
	s := &c.survey
	s.Cluster, s.Last, s.Replace = c.cluster, c.lastChange(), c.Replace
	s.Resume = s.Last.Unfinished || c.TakeOver
	// Even where no node changes, as with a new kubectl, the record of a new release must be made.
	if c.step != nil && (c.step.record.Running != "" || !upgrade.Same(c.step.from, c.step.final)) {
		s.Resume = true
	}
	if c.restarted {
		s.Booting = bootTime
	}
	switch {
	case c.otherRelease != nil:
		s.Desired, err = c.scaled(s.Published)
	case c.restoresAgent():
		s.Desired, err = c.earlier()
	default:
		s.Desired, err = c.desired()
	}
	if err != nil {
		return err
	}
	if c.machines != nil {
		fleet, err := c.machines.latest(ctx)
		if s.Fleet = &fleet; err != nil {
			return exit.Infrastructure.Wrap(err)
		}
	}
	if s.Desired.KeepsRelease && !s.Desired.FirstAgent {
		return nil
	}
	if _, ok := c.Keys.Value().Authorities[pki.NodeAPI]; !ok {
		return plan.ErrUpgradeNeeded
	}
	return c.dialNodes(ctx, c.Keys.Value())
}

func (c *clusterRun) dialNodes(ctx context.Context, keys pki.Keys) error {
	entries, err := c.cluster.NodeAPIEntries(ctx)
	if err != nil {
		return exit.Cluster.Wrap(err)
	}
	c.survey.Agents, err = c.DialNodes(keys, entries)
	return err
}

func (c *clusterRun) printPlan(context.Context) error {
	c.logPlan()
	if c.Format == "" || c.stepsDone > 0 {
		return nil
	}
	return c.document().Write(c.Output, c.Format)
}

// document is the plan. That of the first step also has the table of components, and names the steps after it.
func (c *clusterRun) document() plan.Document {
	document := c.plan.Document()
	if c.step != nil && c.stepsDone == 0 && !c.plan.Empty() {
		document.Components = plan.Components(c.step.from, c.step.final)
		if !c.step.isLast() {
			document.Notes = append(document.Notes, "This is the first of several steps, each with a plan of its own. "+
				"API servers are never older than the other components, and a node is drained when its kubelet gets another minor")
		}
	}
	return document
}

func (c *clusterRun) logPlan() {
	c.document().Log(c.Log)
	if c.plan.Empty() {
		c.Log.Info("The cluster matches the directory")
	}
}

// printChangePlan is the dry run of a change. It starts no machine, so with the API away it knows only of the machines.
func (c *clusterRun) printChangePlan(ctx context.Context) error {
	if err := c.connect(); err != nil {
		return err
	}
	switch {
	case c.cluster.Answers(ctx):
		if err := c.checkLastChange(ctx); err != nil {
			return err
		}
		if err := c.makePlan(ctx); err != nil {
			return err
		}
		if c.step != nil {
			if err := c.checkStep(ctx); err != nil {
				return err
			}
		}
	case c.machines == nil || c.step != nil || c.isReplacing():
		return exit.Cluster.Wrap(errors.New("the API does not answer, so there is nothing to compare the directory with"))
	default:
		c.Log.Warn("The API does not answer, so this plan has only the machines")
		fleet, err := c.machines.latest(ctx)
		if err == nil {
			c.plan.Machines, err = fleet.Plan(nil)
		}
		if err != nil {
			return c.explainPlanError(err)
		}
	}
	document := c.document()
	if err := document.Write(c.Output, c.Format); err != nil {
		return err
	}
	c.Log.Infof("Dry run: nothing was changed, of %d planned", len(document.Steps))
	return nil
}

func (c *clusterRun) takeLease(ctx context.Context) (err error) {
	if c.plan.Empty() {
		return nil
	}
	acquiring, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if c.held, err = c.lease().Acquire(acquiring, c.record, c.abort); err != nil {
		return err
	}
	c.cleanUps = append(c.cleanUps, func() { c.held.ReleaseOrExpire(ctx) })
	return nil
}

// takeEdits commits the directory. The next plan compares it with the cluster again, so it first records what only the old state knows.
func (c *clusterRun) takeEdits(ctx context.Context) error {
	if !c.plan.Empty() {
		if err := c.seedInventory(ctx); err != nil {
			return err
		}
		if err := workdir.UpdateLastChange(c.store, c.plan.Remember); err != nil {
			return err
		}
	}
	if err := c.forgetUpgrade(ctx); err != nil {
		return err
	}
	if err := c.writeFiles(ctx); err != nil {
		return err
	}
	if err := c.amendFiles(); err != nil {
		return err
	}
	return c.store.Advance(asset.Bootstrapped)
}

// seedInventory tells the applier what the first release applied, which kept no inventory.
func (c *clusterRun) seedInventory(ctx context.Context) error {
	if c.plan.Adopt == nil {
		return nil
	}
	applied, err := c.ClusterObjects(c.store.LastFiles(graph.ManifestsID))
	if err != nil {
		return err
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	return exit.Cluster.Wrap(c.cluster.Retry(ctx, "recording the manifests", func(ctx context.Context) error { return c.cluster.Manifests.Seed(ctx, applied) }))
}

func (c *clusterRun) rollOut(ctx context.Context) error {
	if c.plan.Empty() {
		return c.repairInfrastructure(ctx)
	}
	defer c.Lap("change")
	r := rollout.Rollout{
		Env: c.Env, Plan: c.plan, Cluster: c.cluster, Agents: c.survey.Agents, Serial: c.held.Serial, Downtime: c.downtime,
		WriteMasterConfig: c.writeMasterConfig, Record: c.recordChange, Balancers: rollout.BalancersOf(c.Outside.Platform, &c.Outside.Config),
	}
	// On a cloud, even a look at the machines takes a while.
	if c.machines != nil && (c.isLastStep() || c.plan.Add != nil || c.plan.Remove != nil || c.plan.Replace != nil || c.plan.MasterSteps != nil) {
		r.Machines = c.machines
	}
	own, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	r.Open = own.Open
	if err := r.Run(ctx); err != nil && c.step != nil {
		return resumable(err, c.step.command)
	} else if err != nil && c.isReplacing() {
		return resumable(err, "replace machine "+strings.Join(c.Replace, " "))
	} else if err != nil {
		return resumable(err, cmp.Or(c.command, "create cluster"))
	}
	if err := c.recordChange((*workdir.LastChange).Finish); err != nil {
		return err
	}
	releasing, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if err := c.held.Release(releasing); err != nil {
		return exit.Cluster.Wrap(err)
	}
	if c.step != nil && !c.isLastStep() && c.plan.Away != nil {
		return resumable(fmt.Errorf("the next step must wait for %s, which does not answer", output.Summarize(c.plan.Away)), c.step.command)
	}
	if away := c.plan.AwayMasters(); away != nil {
		return exit.Cluster.Wrap(fmt.Errorf("the other nodes have the change, but the cluster is degraded: %s does not answer. "+
			"It takes its revision from the other masters when it returns", strings.Join(away, " and ")))
	}
	return nil
}

// repairInfrastructure lets the platform make again what has gone missing around the machines.
func (c *clusterRun) repairInfrastructure(ctx context.Context) error {
	if c.machines != nil {
		if err := c.machines.Provision(ctx); err != nil {
			return err
		}
	}
	idle := rollout.Rollout{Env: c.Env, Cluster: c.cluster, Balancers: rollout.BalancersOf(c.Outside.Platform, &c.Outside.Config)}
	if err := idle.RestoreTargets(ctx); err != nil {
		return err
	}
	if !c.restarted {
		return nil
	}
	// What the ClusterVersion says is from before the machines stopped.
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	return exit.Cluster.Wrap(c.cluster.Recheck(ctx))
}

func resumable(err error, command string) error {
	advice := "Run `" + command + "` again to go on"
	switch command {
	case "create cluster":
		advice += ", with the edit mended if need be, or with the edit undone to go back"
	case workdir.UpgradeCommand:
		advice += ", or `rollback cluster` to go back"
	}
	return exit.Cluster.WrapUnlessSet(fmt.Errorf("%w\n%s", err, advice))
}

// awayNodes names those that a change does not wait for. Without a change, or after a start, the command waits for every node.
func (c *clusterRun) awayNodes() []string {
	if c.plan.Empty() || c.restarted || c.machines != nil && !c.store.Finished() {
		return nil
	}
	away := slices.Clone(c.plan.Away)
	for _, node := range c.plan.Nodes {
		if !node.Ready && !c.plan.Loses(node) && !slices.Contains(away, node.Name) && (c.survey.Fleet == nil || c.survey.Fleet.Has(node)) {
			away = append(away, node.Name)
		}
	}
	return away
}
