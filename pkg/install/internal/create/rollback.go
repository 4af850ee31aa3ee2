package create

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
)

// chooseRollback works out the step back, and refuses what cannot be undone.
func (c *clusterRun) chooseRollback(recorded api.Release, record workdir.Upgrade) error {
	if record.Before == nil {
		return errors.New("this directory knows of no upgrade that could be rolled back")
	}
	s := &releaseStep{record: record, command: workdir.RollbackCommand, from: recorded}
	// A step that cannot be undone is given up only if no master has taken it.
	if record.Running == s.command || record.MastersHad != "" {
		s.from = record.Reached
	}
	before := record.Before.Release
	moved := upgrade.ServedMinor(s.from) != upgrade.ServedMinor(before)
	if record.Running != s.command && (moved || upgrade.EtcdMinorsApart(before, s.from) != 0) {
		return c.tooLate(record)
	}
	s.final = upgrade.WithAddons(before, recorded, c.Outside.Release.Options.Addons)
	if !upgrade.SameAgent(recorded, before) {
		if err := c.checkEarlierConfig(*record.Before); err != nil {
			if s.final = upgrade.WithKubernetes(s.from, before); upgrade.Same(s.final, s.from) && record.Running == "" {
				return exit.Config.Wrap(err)
			}
			c.Log.Warnf("Only Kubernetes goes back: %v", err)
		}
	}
	s.target, s.next = s.final, upgrade.Back(s.from, s.final)
	c.Outside.Release.Options.Minor, c.Outside.Release.Options.Installed = upgrade.Minor(before), before
	c.step = s
	return nil
}

func (c *clusterRun) tooLate(record workdir.Upgrade) error {
	return fmt.Errorf("the upgrade from %s cannot be rolled back, as the cluster has stored data in the formats of a later minor. "+
		"Only the snapshot %s has the data from before, and it lacks every write since. Once the upgrade has ended, `restore cluster --from` loads it under the later minor",
		record.Before.Release.Version, c.Dir.Join(record.Snapshot))
}

// checkMastersUntouched lets a step that cannot be undone be given up while no master has taken it.
func (c *clusterRun) checkMastersUntouched(ctx context.Context) error {
	record := c.step.record
	if record.MastersHad == "" || record.Running == workdir.RollbackCommand {
		return nil
	}
	for _, node := range c.plan.Nodes {
		if node.Pool != api.MasterPool {
			continue
		}
		state, err := c.survey.Agents.State(ctx, node.Peer())
		if err != nil {
			return exit.Cluster.Wrap(err)
		}
		if state.Revision != record.MastersHad || state.Applying != "" {
			return fmt.Errorf("%w\nRun `upgrade cluster` to finish the upgrade", c.tooLate(record))
		}
	}
	return nil
}

// checkAdopted finds, before the first step, a node that could not take the last.
func (c *clusterRun) checkAdopted(ctx context.Context) error {
	before := c.step.record.Before
	if c.restoresAgent() || plan.HasNodeAPI(before.Pools) || !upgrade.SameAgent(c.step.final, before.Release) {
		return nil
	}
	survey := c.survey
	survey.Desired.FirstAgent, survey.Desired.KeepsRelease = true, true
	_, err := survey.Plan(ctx)
	return exit.Cluster.Wrap(err)
}

// restoresAgent is true of the step that brings back revisions as an earlier installer rendered them.
func (c *clusterRun) restoresAgent() bool {
	return c.Rollback && c.step.record.Before.Pools != nil && upgrade.SameAgent(c.step.next, c.step.record.Before.Release)
}

// keepRevisions saves what the nodes have now.
func (c *clusterRun) keepRevisions(ctx context.Context, before *workdir.Earlier) (err error) {
	pools := slices.Clone(c.plan.Published)
	if len(pools) == 0 {
		return nil
	}
	if plan.HasNodeAPI(pools) {
		var masters revision.Revision
		masters, err = c.mastersRevision(ctx)
		pools[0].Config = json.RawMessage(masters)
	} else {
		before.Rights, err = manifests.Parse(api.File{Path: graph.AgentRightsFile, Data: c.store.LastUsed(graph.ManifestsID, graph.AgentRightsFile)})
		if err == nil {
			before.Access, err = c.cluster.Access(ctx)
		}
	}
	before.Pools, before.Config, before.Snippets = pools, c.Outside.ConfigText, c.snippetsHash()
	return err
}

// snippetsHash covers the pools' snippets and MachineConfigs, as the last run took them.
func (c *clusterRun) snippetsHash() string {
	objects, _ := graph.ParseAll(c.store.LastFiles(graph.ManifestsID)) // that run has parsed them
	sum := sha256.New()
	for _, object := range objects {
		if ignition.Configures(object) {
			sum.Write(object.Object)
		}
	}
	_ = json.NewEncoder(sum).Encode(c.Outside.Snippets) // they were read from YAML
	return hex.EncodeToString(sum.Sum(nil))
}

// outsideRevisions matches the fields that are no part of a revision.
var outsideRevisions = regexp.MustCompile(`^(kubernetes\.version|platform\..*|(compute\[\d+\]|controlPlane)\.(replicas|maxUnavailable|labels|platform)\b.*)$`)

// checkEarlierConfig refuses revisions that would undo an edit, such as the removal of an SSH key.
func (c *clusterRun) checkEarlierConfig(before workdir.Earlier) error {
	if before.Pools == nil {
		return errors.New("the directory does not have the revisions of the earlier agent")
	}
	config, _, err := c.Outside.Defaults.Parse(before.Config, nil)
	if err != nil {
		return err
	}
	edits := slices.DeleteFunc(installconfig.Diff(config, &c.Outside.Config), outsideRevisions.MatchString)
	if before.Snippets != c.snippetsHash() {
		edits = append(edits, "snippets or MachineConfigs")
	}
	if len(edits) > 0 {
		return fmt.Errorf("the earlier agent can have only its own revisions, and these were edited since the upgrade: %s. "+
			"Undo that with `create cluster`, and run `rollback cluster` again", output.Summarize(edits))
	}
	return nil
}

// earlier is the cluster as it was before the upgrade, with the pools' sizes and labels of today.
func (c *clusterRun) earlier() (plan.Desired, error) {
	before := c.step.record.Before
	d, err := c.scaled(before.Pools)
	d.Upgrade, d.Rollback = true, true
	if !plan.HasNodeAPI(before.Pools) {
		d.FirstAgent, d.Access, d.Manifests = true, before.Access, append(d.Manifests, before.Rights...)
		return d, err
	}
	d.KeepsRelease, d.Manifests = false, c.Objects.Value()
	for n := range d.Pools {
		pool := &d.Pools[n]
		pool.Rendered, pool.Labels = revision.Revision(pool.Config), c.Fleet.Value().Pools[n].Labels
		if pool.Name == api.MasterPool {
			pool.Pool = pool.Spent()
		}
	}
	return d, err
}
