// Package reboot drains and restarts a cluster's nodes in turn.
package reboot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/create"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/lease"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/rollout"
	"github.com/installer/installer/pkg/install/internal/wait"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/pki"
)

// Options choose the nodes. With none set, every node is rebooted.
type Options struct {
	Names []string
	Pool  string
	// IfNeeded leaves out the nodes whose operating system has no update staged.
	IfNeeded bool
	DryRun   bool
	// Output gets the plan in a dry run, and whenever there is a Format.
	Output io.Writer
	Format output.Format
}

const (
	stepTimeout = 30 * time.Minute
	recordID    = "reboots"
	// returnTime is how long a node gets to answer if a run that was cut short may have rebooted it.
	returnTime = 3 * time.Minute
)

// unfinished is the record of a run that has begun and not ended.
type unfinished struct {
	// Choice tells a second run of the same command from another command.
	Choice string `json:"choice,omitempty"`
	// Boots has the boot that each node was in.
	Boots map[string]string `json:"boots,omitempty"`
}

func (o Options) choice() string {
	return fmt.Sprint(slices.Sorted(slices.Values(o.Names)), o.Pool, o.IfNeeded)
}

type run struct {
	*command.Env
	Options
	store   *asset.Store
	cluster *live.Cluster
	agents  plan.NodeAPI
	boots   map[string]string
}

// Nodes reboots the chosen nodes: masters one at a time, and then each pool's workers at its maxUnavailable.
func Nodes(ctx context.Context, r *create.Runner, o Options) error {
	if err := r.CheckInstallDir(); err != nil {
		return err
	}
	return r.WithStore(func(store *asset.Store) error { return reboot(ctx, r, store, o) })
}

func reboot(ctx context.Context, r *create.Runner, store *asset.Store, o Options) error {
	nodes := run{Env: r.Env, Options: o, store: store}
	if earlier, err := asset.Recall[unfinished](store, recordID); err != nil {
		return err
	} else if earlier.Choice == o.choice() {
		nodes.boots = earlier.Boots
	}
	planning, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	if err := nodes.connect(planning, r); err != nil {
		return err
	}
	record := lease.Lease{Cluster: nodes.cluster, Store: store, Place: lease.PlaceOf(r.Dir.Path)}
	last, err := record.ReadOwn(planning)
	if err != nil {
		return err
	}
	p, err := nodes.plan(planning)
	if err != nil {
		return err
	}
	if err := p.Document().Announce(r.Log, o.Output, o.Format, o.DryRun); err != nil || o.DryRun {
		return err
	}
	if p.Updates == nil && p.Uncordon == nil {
		r.Log.Info("No node needs a reboot")
		return asset.Remember(store, recordID, unfinished{})
	}
	if err := nodes.carryOut(ctx, p, record, last); err != nil {
		return exit.Cluster.Wrap(fmt.Errorf("%w\nRun the same command again to go on", err))
	}
	if err := r.Waiter.Install(ctx, wait.Options{Quiet: true, Away: p.Away}); err != nil {
		return err
	}
	r.LogElapsed()
	return nil
}

func (r *run) connect(ctx context.Context, runner *create.Runner) error {
	if !r.store.Has(graph.MetadataID) {
		return errors.New("this directory has no cluster")
	}
	kubeconfig, err := workdir.RecordedKubeconfig(r.Env, r.store)
	if err != nil {
		return err
	}
	if r.cluster, err = runner.Dial(r.Log, kubeconfig); err != nil {
		return err
	}
	patience := runner.RestartTime
	if len(r.boots) > 0 {
		patience = returnTime
	}
	if !r.cluster.AnswersWithin(ctx, patience) {
		return exit.Cluster.Wrap(errors.New("the API does not answer; `start cluster` starts machines that are off"))
	}
	keys, err := asset.Recall[pki.Keys](r.store, graph.KeysID)
	if err != nil {
		return err
	}
	entries, err := r.cluster.NodeAPIEntries(ctx)
	if err == nil {
		r.agents, err = runner.DialNodes(keys, entries)
	}
	return err
}

func (r *run) carryOut(ctx context.Context, p plan.Plan, record lease.Lease, last lease.Record) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	acquiring, cancel := r.Limit(ctx, stepTimeout)
	defer cancel()
	held, err := record.Acquire(acquiring, last, abort)
	if err != nil {
		return err
	}
	defer held.ReleaseOrExpire(ctx)
	boots := map[string]string{}
	maps.Copy(boots, r.boots)
	for _, u := range p.Updates {
		boots[u.Name] = u.State.Boot
	}
	if err := asset.Remember(r.store, recordID, unfinished{Choice: r.choice(), Boots: boots}); err != nil {
		return err
	}
	balancers, err := r.balancers()
	if err != nil {
		return err
	}
	downtime := &rollout.Downtime{}
	defer downtime.Log(r.Log)
	if err := (rollout.Rollout{Env: r.Env, Plan: p, Cluster: r.cluster, Agents: r.agents, Balancers: balancers, Downtime: downtime}).Reboot(ctx); err != nil {
		return err
	}
	return asset.Remember(r.store, recordID, unfinished{})
}

func (r *run) balancers() (rollout.Balancers, error) {
	config, err := workdir.RecordedConfig(r.store)
	if err != nil {
		return rollout.Balancers{}, err
	}
	p, err := r.Platform(config.Platform.Name())
	return rollout.BalancersOf(p, config), err
}
