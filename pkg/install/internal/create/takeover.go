package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/pki"
)

// takeOverRelease has a directory that is behind learn its cluster's release, since a copy of it may have upgraded that.
func (c *clusterRun) takeOverRelease(ctx context.Context) error {
	own, err := c.Outside.Release.Open(ctx)
	if err != nil {
		return err
	}
	has, err := asset.Recall[api.Release](c.store, graph.ReleaseID)
	if err != nil {
		return err
	}
	if theirs, err := c.readRelease(ctx); err != nil {
		c.Log.Debugf("Reading the cluster's release: %v", err)
	} else if c.step == nil && !c.committed && upgrade.SameAgent(theirs, own.Manifest()) {
		c.learnedRelease = !upgrade.Same(theirs, has)
		has, c.otherRelease = upgrade.WithAddons(theirs, own.Manifest(), c.Outside.Release.Options.Addons), nil
		c.Outside.NodeRelease = &has
		c.Thaw(c.Kubectl)
		c.thawForEdits()
	}
	served, err := c.cluster.ServedMinor(ctx)
	switch {
	case err != nil:
		return exit.Cluster.Wrap(err)
	case served != "" && served != upgrade.ServedMinor(has) && (c.step == nil || served != upgrade.ServedMinor(c.step.from)):
		return exit.Config.Wrap(fmt.Errorf("the cluster has Kubernetes %s, and this directory knows it as %s. Nothing was changed. "+
			"Set %s to %[1]s, and run `create cluster --take-over` with the installer that upgraded the cluster", served, upgrade.ServedMinor(has), versionField))
	case c.step == nil:
		return c.checkVersionField(has)
	}
	return nil
}

// forgetUpgrade drops what such a directory knew of an upgrade, which a copy has taken further or given up.
func (c *clusterRun) forgetUpgrade(ctx context.Context) error {
	record, err := workdir.ReadUpgrade(c.store)
	if err != nil || c.step != nil || !c.learnedRelease && record.Running == "" {
		return err
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if err := c.cluster.SetDesired(ctx, desiredVersion(c.Release.Value()), false); err != nil {
		return exit.Cluster.Wrap(err)
	}
	return workdir.SaveUpgrade(c.store, workdir.Upgrade{})
}

// readRelease takes it from the masters' published revision.
func (c *clusterRun) readRelease(ctx context.Context) (api.Release, error) {
	keys, err := asset.Recall[pki.Keys](c.store, graph.KeysID)
	if err != nil || len(c.survey.Published) == 0 || !plan.HasNodeAPI(c.survey.Published) {
		return api.Release{}, cmp.Or(err, errors.New("it publishes no revision"))
	}
	if err := c.dialNodes(ctx, keys); err != nil {
		return api.Release{}, err
	}
	masters, err := c.mastersRevision(ctx)
	if err != nil {
		return api.Release{}, err
	}
	agent, err := masters.Agent()
	return agent.Release, err
}

// mastersRevision reads the published one, which no Secret holds.
func (c *clusterRun) mastersRevision(ctx context.Context) (text revision.Revision, err error) {
	err = c.fromAnyMaster(ctx, func(master live.Node) error {
		content, err := c.survey.Agents.Revision(ctx, master.Peer(), c.survey.Published[0].Revision)
		if err != nil {
			return err
		}
		defer content.Close()
		text, err = io.ReadAll(content)
		return err
	})
	return text, err
}

func (c *clusterRun) fromAnyMaster(ctx context.Context, try func(live.Node) error) error {
	nodes, err := c.cluster.Nodes(ctx)
	err = cmp.Or(err, errors.New("no master has a Node"))
	for _, node := range nodes {
		if node.Pool == api.MasterPool {
			if err = try(node); err == nil {
				break
			}
		}
	}
	return err
}
