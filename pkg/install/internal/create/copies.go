package create

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/lease"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
)

// Directories are copied all the time. These steps keep a copy that does not know the cluster from changing it.

func (c *clusterRun) lockOnHost(ctx context.Context) error {
	unlock, err := lease.LockOnHost(ctx, c.Metadata.Value().ClusterID)
	if err == nil {
		c.cleanUps = append(c.cleanUps, unlock)
	}
	return err
}

func (c *clusterRun) lease() lease.Lease {
	return lease.Lease{Cluster: c.cluster, Store: c.store, Place: lease.PlaceOf(c.Dir.Path)}
}

// findMachines tells an install that is to be begun or resumed from one that another directory has made.
func (c *clusterRun) findMachines(ctx context.Context) error {
	// An identity that was drawn in this run has no machines.
	if c.machines == nil || c.machines.manager == nil || !c.store.Has(graph.IdentityID) {
		return nil
	}
	fleet, err := c.machines.Survey(ctx)
	switch {
	case err != nil:
		return exit.Infrastructure.Wrap(err)
	case len(fleet.Found) == 0 && c.bootstrapped:
		return fmt.Errorf("the machines of cluster %s are gone. Run `restore cluster` with a backup. "+
			"For a new cluster, run `destroy cluster` to clear what is left, and then `create cluster`",
			c.Metadata.Value().InfraID)
	case c.bootstrapped:
		c.leaveOff(fleet)
		return nil
	case len(fleet.Found) == 0:
		return nil
	}
	if err := c.Resolve(ctx, c.Auth); err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	behind := !c.store.Sealed()
	if answers, err := c.wakeCluster(ctx, fleet); err != nil {
		return err
	} else if answers {
		if c.record, err = c.lease().Read(ctx); err != nil {
			return err
		}
		current, err := c.lease().IsCurrent(c.record)
		if behind = behind || !current; err != nil {
			return err
		}
	}
	switch {
	case !behind:
		return nil
	case !c.TakeOver:
		return c.refuse("the cluster exists, and this directory is a copy from before its install was complete")
	}
	c.bootstrapped = true
	c.machines.markBootstrapGone()
	// The waits read auth/kubeconfig, which a copy from an early stage lacks.
	if c.store.Sealed() || c.DryRun {
		return nil
	}
	return c.writeFiles(ctx)
}

// wakeCluster reports whether the API answers. A finished cluster that is off must not pass for an install that is to be resumed.
func (c *clusterRun) wakeCluster(ctx context.Context, fleet plan.Fleet) (answers bool, err error) {
	mastersExist := !slices.ContainsFunc(fleet.Missing(), func(m api.Machine) bool { return m.Pool == api.MasterPool })
	if c.DryRun || !c.store.Sealed() || !mastersExist {
		return c.cluster.Answers(ctx), nil
	}
	if c.restarted, err = c.machines.Start(ctx); err != nil || !c.restarted {
		return err == nil && c.cluster.Answers(ctx), exit.Infrastructure.Wrap(err)
	}
	return c.cluster.AnswersWithin(ctx, bootTime), nil
}

// checkRecord reads the cluster's record of its last change, and refuses a directory that did not make it.
func (c *clusterRun) checkRecord(ctx context.Context) (err error) {
	if c.record, err = c.lease().Read(ctx); err != nil {
		return exit.Cluster.Wrap(err)
	}
	if err := c.lease().CheckFree(c.record); err != nil {
		return err
	}
	current, err := c.lease().IsCurrent(c.record)
	if err != nil || current || c.TakeOver {
		return err
	}
	return c.refuse("this directory is behind its cluster, which a copy of it has changed")
}

func (c *clusterRun) checkLastChange(ctx context.Context) (err error) {
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if c.survey.Published, err = c.cluster.Pools(ctx); err != nil {
		return exit.Cluster.Wrap(err)
	}
	if err := c.checkKeys(); err != nil {
		return err
	}
	if err := c.checkRecord(ctx); err != nil {
		return err
	}
	switch {
	case c.TakeOver:
		if err := c.checkFixedFields(ctx, c.cluster, &c.Outside.Config); err != nil {
			return err
		}
		return c.takeOverRelease(ctx)
	case c.record.Exists():
	case c.machines == nil:
		return c.compareConfigs(ctx)
	case !plan.HasNodeAPI(c.survey.Published):
		return c.comparePools()
	}
	return nil
}

// compareConfigs is for a cluster that the user has booted, which has no record until its first change.
func (c *clusterRun) compareConfigs(ctx context.Context) error {
	theirs, err := c.cluster.InstallConfig(ctx)
	if err != nil || theirs == nil {
		return exit.Cluster.Wrap(err)
	}
	// Through YAML, as the cluster's record has been.
	var ours *installconfig.Config
	text, err := yaml.Marshal(c.pending.Before.Redacted())
	if err := errors.Join(err, yaml.Unmarshal(text, &ours)); err != nil {
		return err
	}
	// Hosts are added without the cluster's knowledge, and the first release had no maxUnavailable.
	ours.Platform = theirs.Platform
	fields := slices.DeleteFunc(installconfig.Diff(theirs, ours), func(field string) bool { return strings.HasSuffix(field, ".maxUnavailable") })
	if len(fields) > 0 {
		return c.refuse("the cluster was not made from this directory's Ignition files, which have another " + output.Summarize(fields))
	}
	return nil
}

// comparePools is for a cluster that the first release changed last, which kept no record. Its pools tell instead.
func (c *clusterRun) comparePools() error {
	access := api.Revision(c.pending.Before.Access())
	for _, published := range c.survey.Published {
		known := slices.ContainsFunc(c.machines.before.Pools, func(pool installconfig.Pool) bool {
			return pool.Name == published.Name && pool.Replicas == published.Replicas
		})
		if !known || published.Access != "" && published.Access != access {
			return c.refuse("this directory is behind its cluster, whose pool " + published.Name + " has another size, SSH key or pull secret")
		}
	}
	return nil
}

// checkFixedFields compares a config with the cluster's own record, for a directory whose state may not be the cluster's.
func (c *creation) checkFixedFields(ctx context.Context, cluster *live.Cluster, config *installconfig.Config) error {
	theirs, err := cluster.InstallConfig(ctx)
	if err != nil || theirs == nil {
		return exit.Cluster.Wrap(err)
	}
	if fields := installconfig.Unchangeable(theirs, config.Redacted()); fields != nil {
		return exit.Config.Wrap(fmt.Errorf("the cluster was made with other values of these fields, and cannot follow a change of them: %s\n"+
			"Its own are in the ConfigMap kube-system/cluster-config-v1. Nothing was changed", strings.Join(fields, ", ")))
	}
	return nil
}

func (c *clusterRun) refuse(why string) error {
	last := "The cluster has no record of when and from where it was last changed, or does not answer"
	if c.record.Exists() {
		last = c.record.Describe()
	}
	return fmt.Errorf("%s. Nothing was changed.\n%s.\n"+
		"Use that directory, or a new copy of it. To make the cluster match this one instead, add --take-over; with --dry-run, that only prints the plan", why, last)
}

// sealIfRunning notices that the user has made the machines, on a platform that makes none. From then on the directory follows its cluster.
func (c *creation) sealIfRunning(ctx context.Context) error {
	if _, provisions := c.Provisioner(); provisions || c.store.Sealed() || !c.store.Has(graph.MetadataID) {
		return nil
	}
	cluster, err := c.dial()
	if err != nil || !cluster.Answers(ctx) {
		return err
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	// An earlier stage may have taken edits that the cluster never saw.
	recorded, err := workdir.RecordedConfig(c.store)
	if err != nil {
		return err
	}
	if err := c.checkFixedFields(ctx, cluster, recorded); err != nil {
		return fmt.Errorf("%w. Undo the edits, and run `create ignition-configs` to record that", err)
	}
	phase := asset.Sealed
	if done, err := cluster.Bootstrapped(ctx); err != nil {
		return err
	} else if done {
		phase = asset.Bootstrapped
	}
	return c.store.Advance(phase)
}

func (c *clusterRun) connect() (err error) {
	if c.cluster, err = c.dial(); err == nil && c.machines != nil {
		c.machines.offerMasters(c.cluster)
	}
	return err
}

func (c *creation) dial() (*live.Cluster, error) {
	// The file may be lost, or hold a user with fewer rights by now.
	kubeconfig := c.store.LastUsed(graph.AuthID, graph.KubeconfigFile)
	for _, file := range c.Auth.Value() {
		if kubeconfig == nil && file.Path == graph.KubeconfigFile {
			kubeconfig = file.Data
		}
	}
	kubeconfig, err := workdir.Reaching(c.Env, kubeconfig)
	if err != nil {
		return nil, err
	}
	return c.Dial(c.Log, kubeconfig)
}
