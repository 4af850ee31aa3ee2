package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/etcdsnapshot"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/install/internal/upgrade"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

const (
	// workerTime limits the wait for a worker. One that is away registers when it boots.
	workerTime = 30 * time.Second
	// registerTime covers the election of a controller manager, which gives a new Node its subnet.
	registerTime  = time.Minute
	parallelNodes = 32
)

// fetchSnapshot copies one that a master keeps into the directory, where it stays.
func (r *run) fetchSnapshot(ctx context.Context) error {
	if r.file != nil {
		return nil
	}
	name := graph.SnapshotsFolder + "/" + r.From + ".db"
	for _, m := range r.masters {
		if r.Dir.Has(name) || !slices.ContainsFunc(m.state.Snapshots, func(s revision.Snapshot) bool { return s.Name == r.From }) {
			continue
		}
		snapshot, err := r.Nodes.KeptSnapshot(ctx, m.Peer, r.From)
		if err != nil {
			return exit.Cluster.Wrap(err)
		}
		if err = r.Dir.MkdirAll(graph.SnapshotsFolder); err == nil {
			err = etcdsnapshot.Save(r.Dir.Join(name), snapshot)
		}
		if err := errors.Join(err, snapshot.Close()); err != nil {
			return refuseFile(r.From, err)
		}
		if err := r.Dir.Give(name); err != nil {
			return err
		}
	}
	if !r.Dir.Has(name) {
		return fmt.Errorf("%s is no file, and no master keeps a snapshot of that name; `status` lists those", r.From)
	}
	return r.open(r.Dir.Join(name))
}

// checkDirectory refuses one that is behind its cluster, as far as that can be told.
func (r *run) checkDirectory(ctx context.Context) error {
	if r.record.Rebuilding {
		return nil
	}
	if r.Answers && r.record.Nodes == nil {
		if _, err := r.lease().ReadOwn(ctx); err != nil {
			return err
		}
	}
	content, err := r.Nodes.Revision(ctx, r.masters[0].Peer, r.masters[0].state.Revision)
	if err != nil {
		return exit.Cluster.Wrap(err)
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	if err != nil {
		return exit.Cluster.Wrap(err)
	}
	if err := rotate.CheckMasters(r.store, text); err != nil {
		return err
	}
	agent, err := revision.Revision(text).Agent()
	if err == nil && (!upgrade.SameAgent(agent.Release, r.release) || upgrade.Minor(agent.Release) != upgrade.Minor(r.release)) {
		return errors.New("this directory is from before the cluster's last upgrade. Nothing was changed. Use the directory that upgraded it, or restore that from a later backup")
	}
	return err
}

// prepare has each master make its new data while the cluster runs on, so that a full disk stops nothing.
func (r *run) prepare(ctx context.Context) error {
	defer r.Lap("preparing")
	nodes := slices.Clone(r.workers)
	for _, m := range r.masters {
		nodes = append(nodes, m.Peer)
	}
	var group errgroup.Group
	for _, m := range r.masters {
		if r.hasData(m) {
			continue
		}
		group.Go(func() error {
			snapshot, err := r.source.open()
			if err != nil {
				return err
			}
			defer snapshot.Close()
			return r.Nodes.PrepareRestore(ctx, m.Peer, r.record.Number, nodes, snapshot, r.source.size)
		})
	}
	if err := group.Wait(); err != nil {
		return exit.Cluster.Wrap(fmt.Errorf("preparing the data, before anything was stopped: %w", err))
	}
	// In a rerun, the masters may list the nodes of the restored data by now.
	if r.record.Nodes == nil {
		r.record.Nodes = nodes
	}
	r.record.Rebuilding, r.record.Token = false, ""
	return workdir.SaveRestore(r.store, r.record)
}

func (r *run) hasData(m master) bool { return m.state.Restore == r.record.Number }

func (r *run) onMasters(ctx context.Context, step revision.RestoreStep) error {
	var group errgroup.Group
	for _, m := range r.masters {
		group.Go(func() error { return r.Nodes.Restore(ctx, m.Peer, r.record.Number, step) })
	}
	return group.Wait()
}

func (r *run) stopMasters(ctx context.Context) error {
	r.Log.Info("Stopping the control plane...")
	return r.onMasters(ctx, revision.Stop)
}

// restartWorkers comes while the masters still know, and so relay to, the workers that the restored data lacks.
func (r *run) restartWorkers(ctx context.Context) error {
	if slices.ContainsFunc(r.masters, r.hasData) {
		return nil
	}
	r.Log.Info("Restarting the workers' kubelets...")
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	for _, worker := range slices.DeleteFunc(slices.Clone(r.workers), r.isGone) {
		group.Go(func() error {
			restarting, cancel := context.WithTimeout(ctx, workerTime)
			defer cancel()
			if err := r.Nodes.Restore(restarting, worker, r.record.Number, revision.Start); err != nil && ctx.Err() == nil {
				r.Log.Warnf("%v. If it runs and gets no Node, reboot it", err)
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

func (r *run) startMasters(ctx context.Context) error {
	r.Log.Info("Starting the control plane with the restored data...")
	return r.onMasters(ctx, revision.Start)
}

func (r *run) awaitAPI(ctx context.Context) error {
	defer r.Lap("restoring")
	if !r.API.AnswersWithin(ctx, max(r.Timeout, stepTimeout)) {
		return fmt.Errorf("the API does not answer: %w", context.Cause(ctx))
	}
	r.Log.Info("The API answers")
	return nil
}

// awaitNodes lets the workers register, or `create cluster` would take them to be away and not wait for them.
func (r *run) awaitNodes(ctx context.Context) error {
	waiting, cancel := context.WithTimeoutCause(ctx, registerTime, errors.New("timed out"))
	defer cancel()
	err := r.API.AwaitNodes(waiting, "waiting for the nodes", func(_ context.Context, nodes []live.Node) error {
		for _, had := range r.record.Nodes {
			if !slices.ContainsFunc(nodes, func(n live.Node) bool { return isSameNode(had, n) && n.Address == had.Address && n.Ready }) && !r.isGone(had) {
				return fmt.Errorf("%s is not Ready", had.Name)
			}
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		r.Log.Warn(err)
	}
	return context.Cause(ctx)
}

// removeGoneNodes deletes the Nodes that the cluster did not have before the restore, unless their machines exist.
func (r *run) removeGoneNodes(ctx context.Context) error {
	nodes, err := r.API.Nodes(ctx)
	if err != nil {
		return err
	}
	nodes = slices.DeleteFunc(nodes, func(node live.Node) bool {
		return slices.ContainsFunc(r.record.Nodes, func(p revision.Peer) bool { return isSameNode(p, node) })
	})
	exists := func(node live.Node) bool { return r.answers(ctx, node) }
	if r.fleet != nil {
		exists = r.fleet.Has
	}
	for _, node := range nodes {
		// A newer node may have its address by now.
		taken := slices.ContainsFunc(r.record.Nodes, func(p revision.Peer) bool { return p.Address == node.Address })
		if !taken && node.Pool != api.MasterPool && exists(node) {
			continue
		}
		r.Log.Infof("Deleting the Node %s, which has left the cluster since", node.Name)
		if err := r.API.DeleteNode(ctx, node.Name); err != nil {
			return err
		}
	}
	return nil
}

// isSameNode also knows a worker of which only the address is known.
func isSameNode(peer revision.Peer, node live.Node) bool {
	return peer.Name == node.Name || peer.Name == node.Address.String()
}

// answers tries more than once, since a master relays only to the nodes of its last list.
func (r *run) answers(ctx context.Context, node live.Node) bool {
	for range 5 {
		if _, err := r.Nodes.State(ctx, node.Peer()); err == nil {
			return true
		}
		time.Sleep(time.Second)
	}
	return false
}
