// Package restore brings back a cluster's data, or its directory, from a backup.
package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/agents"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/create"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/lease"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

const stepTimeout = 30 * time.Minute

// Options vary Cluster.
type Options struct {
	// From is a backup, a snapshot of etcd, or the name of a snapshot that a master keeps.
	From string
	// Identities are files with private keys, for an encrypted backup.
	Identities []string
	// Confirm fails unless the user agrees.
	Confirm func(ctx context.Context, question string) error
	DryRun  bool
	// Output gets the plan in a dry run, and whenever there is a Format.
	Output io.Writer
	Format output.Format
}

// run is one of `restore cluster`. Its steps fill in the fields in turn.
type run struct {
	*command.Env
	Options
	agents.Cluster
	store    *asset.Store
	machines create.Machines
	identity graph.Identity
	release  api.Release

	file   *os.File
	source source
	// fleet is nil where the user makes the machines.
	fleet   *plan.Fleet
	masters []master
	// lost has the masters that do not get the data.
	workers, lost []revision.Peer
	record        workdir.Restore
}

// Cluster gives the masters the data, makes those that are missing, and then makes the cluster match the directory again.
// Each step does only what is still missing, so running it again resumes.
func Cluster(ctx context.Context, creator *create.Runner, o Options) error {
	if !creator.Dir.Has(asset.StateFile) {
		if err := restoreDirectoryFirst(creator.Env, o); err != nil || o.DryRun {
			return err
		}
	}
	r := &run{Env: creator.Env, Options: o}
	defer func() { _ = r.file.Close() }() // it is only read
	err := creator.ForRestore(ctx, func(store *asset.Store, machines create.Machines) error {
		r.store, r.machines = store, machines
		if err := r.do(ctx, r.readDirectory, r.readFile, r.findMasters, r.fetchSnapshot, r.checkDirectory, r.printPlan); err != nil || o.DryRun {
			return err
		}
		if err := r.do(ctx, r.confirm, r.dropLostMasters, r.rebuildMasters, r.prepare); err != nil {
			return err
		}
		return resumable(r.do(ctx, r.stopMasters, r.restartWorkers, r.startMasters, r.awaitAPI, r.removeGoneNodes, r.awaitNodes, r.giveUpLostMasters, r.updateRecords))
	})
	if err != nil || o.DryRun {
		return err
	}
	r.Log.Infof("The cluster has the data of %s. If this command ends early from here on, `create cluster` does the rest", r.source.title)
	return creator.Cluster(ctx, create.ClusterOptions{})
}

func (r *run) do(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		ctx, cancel := r.Limit(ctx, stepTimeout)
		err := step(ctx)
		if cancel(); err != nil {
			return err
		}
	}
	return nil
}

func resumable(err error) error {
	if err == nil {
		return nil
	}
	return exit.Cluster.WrapUnlessSet(fmt.Errorf("%w\nRun the same `restore cluster` again to go on. Until it ends, each master keeps the data that it had in /var/lib/etcd", err))
}

func (r *run) readDirectory(context.Context) error {
	var identityErr, releaseErr, recordErr error
	r.identity, identityErr = asset.Recall[graph.Identity](r.store, graph.IdentityID)
	r.release, releaseErr = asset.Recall[api.Release](r.store, graph.ReleaseID)
	r.record, recordErr = workdir.ReadRestore(r.store)
	// The cluster has run on since, so the same data is loaded anew.
	if r.record.Loaded {
		r.record = workdir.Restore{}
	}
	return errors.Join(identityErr, releaseErr, recordErr)
}

// readFile leaves a name that is no file to fetchSnapshot.
func (r *run) readFile(context.Context) error {
	if _, err := os.Stat(r.From); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return r.open(r.From)
}

func (r *run) open(name string) (err error) {
	if r.file, err = os.Open(name); err != nil {
		return err
	}
	if r.source, err = readSource(r.file, r.Identities, r.identity, r.release); err != nil {
		return refuseFile(r.From, err)
	}
	if err := rotate.CheckKnown(r.store, r.source.rotation); err != nil {
		return err
	}
	if r.record.Snapshot != r.source.digest {
		// The clock puts the number above every revision so far, those after an earlier restore too.
		r.record = workdir.Restore{Number: time.Now().UnixMicro(), From: r.From, Snapshot: r.source.digest, Nodes: r.record.Nodes, Rebuilding: r.record.Rebuilding}
	}
	return nil
}

func (r *run) lease() lease.Lease {
	return lease.Lease{Cluster: r.API, Store: r.store, Place: lease.PlaceOf(r.Dir.Path)}
}

func (r *run) printPlan(context.Context) error {
	document := plan.Document{Notes: []string{
		"Every write since " + r.source.title + " is lost, and the API is away meanwhile. No data of volumes is restored",
	}}
	step := plan.Step{Action: "restore", Changes: []string{"etcd's data"}, Restarts: []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}}
	for _, m := range r.masters {
		step.Targets = append(step.Targets, m.Name)
	}
	if r.record.Rebuilding {
		step.Targets = []string{"the new masters"}
		document.Steps = append(document.Steps, plan.Step{Action: "add", Targets: []string{"every master", "a bootstrap machine for a while"}})
	}
	document.Steps = append(document.Steps, step)
	for _, worker := range r.workers {
		document.Steps = append(document.Steps, plan.Step{Action: "register again", Targets: []string{worker.Name}, Restarts: []string{"kubelet"}})
	}
	for _, lost := range r.lost {
		document.Steps = append(document.Steps, plan.Step{Action: "replace", Targets: []string{lost.Name}, Changes: []string{"it is gone or does not answer", "all on its disks is lost"}})
	}
	document.Steps = append(document.Steps, plan.Step{Action: "apply", Targets: []string{"the directory"}, Changes: []string{"as `create cluster` does"}})
	return document.Announce(r.Log, r.Output, r.Format, r.DryRun)
}

func (r *run) confirm(ctx context.Context) error {
	return r.Confirm(ctx, "Discard the cluster's writes since "+r.source.title+"?")
}

// updateRecords brings up to date what the data says of the release and the last change.
func (r *run) updateRecords(ctx context.Context) error {
	server, _ := r.release.Component("kube-apiserver")
	if err := errors.Join(r.API.SetDesired(ctx, server.Version, false), r.API.Recheck(ctx)); err != nil {
		return err
	}
	last, err := r.lease().Read(ctx)
	if err != nil {
		return err
	}
	if err := r.lease().Mark(ctx, last); err != nil {
		return err
	}
	r.record.Loaded = true
	return workdir.SaveRestore(r.store, r.record)
}
