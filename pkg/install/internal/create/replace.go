package create

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/platform"
)

var errNoCluster = errors.New("this directory has no running cluster; run `create cluster`")

// checkReplace keeps `replace machine` from installing a cluster, or applying edits on the way.
func (c *clusterRun) checkReplace(context.Context) error {
	if !c.bootstrapped {
		return errNoCluster
	}
	if edits := c.pending.Names(); edits != nil {
		return exit.Config.Wrap(fmt.Errorf("these edits are not applied yet: %s\nUndo them until the machine is replaced", output.Summarize(edits)))
	}
	return nil
}

// leaveOff completes names such as master-1, and keeps the machines that go from being started, unless the quorum needs them.
func (c *clusterRun) leaveOff(fleet plan.Fleet) {
	c.Replace = slices.Clone(c.Replace)
	for n, name := range c.Replace {
		whole := c.Metadata.Value().InfraID + "-" + name
		if slices.ContainsFunc(fleet.Wanted.Machines, func(m api.Machine) bool { return m.Name == whole }) {
			c.Replace[n] = whole
		}
	}
	last := c.lastChange()
	going := slices.Concat(last.Replacing, slices.DeleteFunc(slices.Clone(c.Replace), func(name string) bool { return slices.Contains(last.Asked, name) }))
	if fleet.CanSpare(going) {
		c.machines.cluster.LeaveOff = going
	}
}

// awaitAPIToReplace gives up soon, as the usual cause is a quorum that is gone.
func (c *clusterRun) awaitAPIToReplace(ctx context.Context) error {
	patience := c.RestartTime
	if c.restarted {
		patience = bootTime
	}
	if c.restarted = true; c.cluster.AnswersWithin(ctx, patience) {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return exit.Cluster.Wrap(errors.New("the API does not answer, and a machine can be replaced only while most masters work. " +
		"Bring them back if you can. Otherwise the quorum is gone. " + restoreAdvice))
}

// confirmVolumes asks before a machine that runs is deleted with the data of volumes.
func (c *clusterRun) confirmVolumes(ctx context.Context) error {
	for _, node := range c.plan.Nodes {
		if !c.plan.Loses(node) {
			continue
		}
		volumes, err := c.cluster.VolumesOn(ctx, node)
		if err != nil {
			return exit.Cluster.Wrap(err)
		}
		if volumes == nil {
			continue
		}
		c.Log.Warnf("%s holds the data of these volumes: %s. Once it is gone, delete their claims and pods to get empty ones", node.Name, output.Summarize(volumes))
		if !c.isAlive(node) {
			continue
		}
		if c.Confirm == nil {
			return errors.New("nothing was changed, as that discards data; run `create cluster --yes` to agree")
		}
		if err := c.Confirm(ctx, "Discard the data of the volumes on "+node.Name+"?"); err != nil {
			return err
		}
	}
	return nil
}

// isAlive counts a machine that is off only because the whole cluster was.
func (c *clusterRun) isAlive(node live.Node) bool {
	if c.survey.Fleet == nil {
		return node.Ready
	}
	return slices.ContainsFunc(c.survey.Fleet.Found, func(m platform.Machine) bool {
		return (m.Running || c.restarted && !m.DiskLost) && plan.RunsPeer(m, node.Peer())
	})
}
