package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/adopt"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/release"
)

// An upgrade is a row of steps. Each is one run of the whole list in cluster.go, which gives the cluster the next release.

// releaseStep is the step of an upgrade or a rollback that this run makes.
type releaseStep struct {
	record workdir.Upgrade
	// command is the one that the user ran.
	command string
	// from is the last release that every node had, next is this step's, and target ends this minor.
	from, next, target api.Release
	// final is what the command ends with.
	final api.Release
	// begins is set on the first step of a minor, unless that is resumed.
	begins bool
	// healthy is set once the cluster was seen to be so with the target.
	healthy bool
}

func (s *releaseStep) isLast() bool { return upgrade.Same(s.next, s.final) }

// chooseUpgrade works out the step, from the last release that every node had.
func (c *clusterRun) chooseUpgrade(ctx context.Context, recorded api.Release, record workdir.Upgrade) error {
	s := &releaseStep{record: record, command: workdir.UpgradeCommand, from: recorded}
	if record.Running != "" {
		s.from = record.Reached
	}
	if record.Running == workdir.RollbackCommand {
		// Some API servers may have gone back.
		s.from = upgrade.With(s.from, recorded, "kube-apiserver")
	}
	oldest, wanted := versions.MinorOf(s.from.Version), cmp.Or(c.Outside.Config.Kubernetes.Version, upgrade.Minor(recorded))
	hops := versions.MinorsApart(oldest, wanted)
	switch {
	case versions.MinorsApart(upgrade.Minor(recorded), wanted) < 0:
		return exit.Config.Wrap(fmt.Errorf("kubernetes.version is %s and the cluster has %s, but no upgrade goes down. "+
			"Set it to %[2]s, or run `rollback cluster` to undo a reversible or a failed upgrade", wanted, upgrade.Minor(recorded)))
	case c.Reversible && hops > 1:
		return exit.Config.Wrap(fmt.Errorf("a reversible upgrade is of one minor, from %s; set kubernetes.version to %s", oldest, versions.Next(oldest)))
	case c.Reversible && upgrade.ServedMinor(recorded) != oldest:
		return fmt.Errorf("the upgrade to %s has begun, and is not reversible; run `upgrade cluster` without --reversible", upgrade.Minor(recorded))
	}
	options := &c.Outside.Release.Options
	options.Minor, options.Installed, options.Override = wanted, s.from, cmp.Or(c.ReleasePath, options.Override)
	if hops > 1 {
		options.Minor = versions.Next(oldest)
	}
	own, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	if has := versions.MinorOf(own.Manifest().Version); has != options.Minor {
		return exit.Config.Wrap(fmt.Errorf("%s has Kubernetes %s, and the cluster's next release must have %s. "+
			"Set kubernetes.version to the release's minor, and upgrade one minor at a time", options.Override, has, options.Minor))
	}
	s.target = upgrade.Finished(upgrade.WithAll(s.from, own.Manifest()))
	if apart := upgrade.EtcdMinorsApart(s.from, s.target); apart < 0 || apart > 1 {
		return errors.New("the release's etcd is not of the cluster's minor or of the next one, and etcd can make no other move")
	}
	if c.Reversible {
		s.target = upgrade.Reversible(s.from, s.target)
	}
	if s.final, err = laterReleases(ctx, *options, s.target, wanted); err != nil {
		return err
	}
	s.next = upgrade.Forward(s.from, s.target)
	s.begins = record.Running != s.command || record.Before != nil && versions.MinorOf(record.Before.Release.Version) != oldest
	if !c.Reversible || upgrade.ServedMinor(s.from) == upgrade.Minor(s.from) || record.Running != "" || upgrade.Same(s.from, s.target) {
		c.step = s
		return nil
	}
	return errors.New("the last reversible upgrade is still open; finish it with a plain `upgrade cluster`, or run `rollback cluster`")
}

// laterReleases assembles the minors after this one before the cluster is touched, and returns the last.
func laterReleases(ctx context.Context, o release.Options, target api.Release, wanted string) (api.Release, error) {
	for o.Minor != wanted {
		if o.Override != "" {
			return target, exit.Config.Wrap(fmt.Errorf("%s has one minor; set kubernetes.version to %s", o.Override, o.Minor))
		}
		o.Minor = versions.Next(o.Minor)
		later, err := release.Open(ctx, o)
		if err != nil {
			return target, err
		}
		target = upgrade.WithAll(target, later.Manifest())
		_ = later.Close() // it was only read
	}
	return target, nil
}

// refuseEdits keeps a new release apart from edits to the nodes, so that a failure has one cause. Manifests may come along.
// A resumed upgrade takes them all, as the new minor may need one.
func (c *clusterRun) refuseEdits() error {
	if c.Upgrade && c.step.record.Running == workdir.UpgradeCommand {
		return nil
	}
	edits := c.pending
	edits.Fields = slices.DeleteFunc(slices.Clone(edits.Fields), func(field string) bool { return field == versionField })
	edits.Files = slices.DeleteFunc(slices.Clone(edits.Files), func(name string) bool {
		now, _ := input.ReadFile(c.Dir.Join(name), input.MaxFile) // it may have been removed
		objects, _ := graph.ParseAll([]api.File{{Path: name, Data: now}, {Path: name, Data: c.store.LastUsed(graph.ManifestsID, name)}})
		return !machines.IsFile(name) && !slices.ContainsFunc(objects, ignition.Configures)
	})
	if edits.Names() != nil {
		return exit.Config.Wrap(fmt.Errorf("these edits are not applied yet: %s\n"+
			"Apply them with `create cluster` while kubernetes.version is the cluster's own, or undo them until after `%s`", output.Summarize(edits.Names()), c.step.command))
	}
	return nil
}

func (c *clusterRun) checkStep(ctx context.Context) error {
	if c.Rollback {
		return cmp.Or(c.checkMastersUntouched(ctx), c.checkAdopted(ctx))
	}
	return c.checkUpgrade(ctx)
}

// checkUpgrade finds, before a new minor is begun, what would stop it halfway.
func (c *clusterRun) checkUpgrade(ctx context.Context) error {
	s := c.step
	if c.plan.Adopt != nil {
		c.warnOfDNSPolicies(ctx)
	}
	commits := s.record.MastersHad == "" && upgrade.ServedMinor(s.from) != upgrade.ServedMinor(s.next)
	if !commits && (!s.begins || upgrade.Minor(s.target) == versions.MinorOf(s.from.Version)) {
		return nil
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	patience := c.RestartTime
	if c.restarted || c.stepsDone > 0 {
		patience = bootTime
	}
	settling, settled := context.WithTimeoutCause(ctx, patience, errors.New("a new minor needs a healthy cluster, and it timed out"))
	defer settled()
	if err := c.cluster.Retry(settling, "checking the cluster's health", c.cluster.CheckHealth); err != nil {
		return exit.Cluster.Wrap(err)
	}
	// A reversible upgrade drains nothing, and keeps every API.
	if c.Reversible {
		return nil
	}
	budgets, err := c.cluster.Budgets(ctx)
	if err != nil {
		return exit.Cluster.Wrap(err)
	}
	metrics, err := c.cluster.APIMetrics(ctx, c.plan.Masters())
	if err != nil {
		return exit.Cluster.Wrap(err)
	}
	if len(metrics) < c.plan.Masters() {
		c.Log.Warnf("The balancer led to only %d of the API servers, so the use of removed APIs is known of those alone", len(metrics))
	}
	minor := upgrade.Minor(s.final)
	faults := slices.Concat(upgrade.StuckBudgets(budgets), upgrade.RemovedInManifests(c.Objects.Value(), minor), upgrade.RemovedInMetrics(strings.Join(metrics, "\n"), minor))
	if faults != nil {
		return exit.Cluster.Wrap(fmt.Errorf("the cluster is not ready for Kubernetes %s:\n  %s", minor, strings.Join(slices.Compact(slices.Sorted(slices.Values(faults))), "\n  ")))
	}
	return nil
}

// warnOfDNSPolicies is for a cluster of the first release, whose CoreDNS is on port 5353.
func (c *clusterRun) warnOfDNSPolicies(ctx context.Context) {
	names, err := c.cluster.PoliciesAllowingOnly(ctx, 5353, 53)
	if err != nil {
		c.Log.Debugf("The NetworkPolicies were not read: %v", err)
	} else if names != nil {
		c.Log.Warnf("CoreDNS moves from port 5353 to 53, which these NetworkPolicies must allow too: %s", output.Summarize(names))
	}
}

// beginStep records all that a resume or a rollback needs, before the directory takes the new release.
func (c *clusterRun) beginStep(ctx context.Context) (err error) {
	s := c.step
	if s.record.Running == "" && upgrade.Same(s.from, s.final) {
		return nil
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if c.Rollback {
		s.record.MastersHad = ""
	}
	if s.begins {
		s.record.Snapshot = ""
		// What finishes a reversible upgrade can be undone no further than that could.
		if s.record.Before == nil || upgrade.ServedMinor(s.from) == upgrade.Minor(s.from) && s.record.Running != workdir.RollbackCommand {
			s.record.Before = &workdir.Earlier{Release: s.from}
		}
	}
	if before := s.record.Before; c.Upgrade && before.Pools == nil && !upgrade.SameAgent(s.from, s.next) && upgrade.Same(s.from, before.Release) {
		if err := c.keepRevisions(ctx, before); err != nil {
			return exit.Cluster.Wrap(err)
		}
	}
	if s.record.MastersHad == "" && c.Upgrade && upgrade.ServedMinor(s.from) != upgrade.ServedMinor(s.next) {
		masters, _ := c.plan.PublishedPool(api.MasterPool)
		s.record.MastersHad = masters.Revision
	}
	s.record.Running, s.record.Reached = s.command, s.from
	if err := workdir.SaveUpgrade(c.store, s.record); err != nil {
		return err
	}
	return exit.Cluster.Wrap(c.cluster.SetDesired(ctx, desiredVersion(s.target), true))
}

func desiredVersion(r api.Release) string {
	server, _ := r.Component("kube-apiserver")
	return server.Version
}

// saveSnapshot takes one for each minor, from the first master that can give it.
func (c *clusterRun) saveSnapshot(ctx context.Context) error {
	s := c.step
	if s.record.Running != workdir.UpgradeCommand || s.record.Snapshot != "" {
		return nil
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	name := fmt.Sprintf("%s/etcd-%s-%s.db", graph.SnapshotsFolder, s.from.Version, time.Now().UTC().Format("20060102150405"))
	if err := c.Dir.MkdirAll(graph.SnapshotsFolder); err != nil {
		return err
	}
	err := c.fromAnyMaster(ctx, func(master live.Node) error {
		snapshot, err := c.survey.Agents.Snapshot(ctx, master.Peer())
		if err != nil {
			return err
		}
		defer snapshot.Close()
		return etcdsnapshot.Save(c.Dir.Join(name), snapshot)
	})
	if err != nil {
		return resumable(fmt.Errorf("saving a snapshot of etcd: %w", err), s.command)
	}
	c.Log.Infof("A snapshot of etcd is in %s; it holds all of the cluster's objects", c.Dir.Join(name))
	s.record.Snapshot = name
	return errors.Join(c.Dir.Give(name), workdir.SaveUpgrade(c.store, s.record))
}

// endStep records that every node has the step's release.
func (c *clusterRun) endStep(ctx context.Context) error {
	s := c.step
	if s.record.Running == "" {
		return nil
	}
	s.record.Reached, s.record.MastersHad = s.next, ""
	if upgrade.Same(s.next, s.target) {
		ctx, cancel := c.Limit(ctx, stepTimeout)
		defer cancel()
		if err := c.cluster.SetDesired(ctx, desiredVersion(s.target), false); err != nil {
			return exit.Cluster.Wrap(err)
		}
	}
	if s.isLast() {
		s.record.Running, s.record.Reached = "", api.Release{}
		if c.Rollback && upgrade.SameAgent(s.next, s.record.Before.Release) {
			s.record.Before = nil
		}
	}
	if err := workdir.SaveUpgrade(c.store, s.record); err != nil || !upgrade.Same(s.next, s.target) {
		return err
	}
	// The next minor's entry in the history must not begin before this one is complete.
	s.healthy = true
	return c.awaitHealth(ctx)
}

// adviseOnRelease says what is left for the user to do.
func (c *clusterRun) adviseOnRelease() {
	final, written := c.step.final, c.Outside.Config.Kubernetes.Version
	switch {
	case upgrade.ServedMinor(final) != upgrade.Minor(final):
		c.Log.Infof("The control plane is %s and behaves as %s, which the kubelets still have. `upgrade cluster` finishes the upgrade, and `rollback cluster` undoes it",
			desiredVersion(final), upgrade.ServedMinor(final))
	case written != "" && written != upgrade.Minor(final):
		c.Log.Warnf("The cluster has Kubernetes %s again. Set kubernetes.version to %s in %s", final.Version, upgrade.Minor(final), installconfig.FileName)
	default:
		c.Log.Infof("The cluster has Kubernetes %s", final.Version)
	}
}

// prepareUpgrade does what must come before the rollout of new agents: the route to the masters, and a node API on every node.
func (c *clusterRun) prepareUpgrade(ctx context.Context) error {
	if c.plan.Empty() {
		return nil
	}
	// Only the first release's gateways lack that route. Any other keeps its agent while it runs.
	if c.machines != nil && !plan.HasNodeAPI(c.plan.Published) {
		if err := c.machines.upgradeGateway(ctx); err != nil {
			return err
		}
	}
	if c.plan.Adopt == nil {
		return nil
	}
	if err := c.adoptNodes(ctx); err != nil {
		return resumable(err, "upgrade cluster")
	}
	var err error
	c.survey.Booting = bootTime
	if c.plan, err = c.survey.Plan(ctx); err != nil {
		return resumable(err, "upgrade cluster")
	}
	if c.plan.Adopt != nil {
		return resumable(fmt.Errorf("%s has the node API now, but it does not answer. This host must reach TCP port %d of a master, "+
			"or of the API's balancer, and the masters that port of every node", c.plan.Adopt[0].Name, api.JournalPort), "upgrade cluster")
	}
	c.logPlan()
	return nil
}

func (c *clusterRun) adoptNodes(ctx context.Context) error {
	own, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	pause, _ := own.Manifest().Component("pause")
	adopter := adopt.Adopter{Cluster: c.cluster, Keys: c.Keys.Value(), Release: own, PauseImage: pause.Image}
	for _, node := range c.plan.Adopt {
		pool, _ := c.plan.Desired.Pool(node.Pool)
		ctx, cancel := c.Limit(ctx, stepTimeout)
		err := adopter.Node(ctx, node, pool.Rendered)
		if ctx.Err() == nil {
			err = errors.Join(err, adopter.RemovePods(ctx))
		}
		if cancel(); err != nil {
			return err
		}
	}
	return nil
}
