package restore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/install/internal/agents"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

const (
	// bootTime is how long a master that was just started gets to answer, and answerTime how long any other gets.
	bootTime   = 2 * time.Minute
	answerTime = 30 * time.Second
)

type master struct {
	revision.Peer
	state revision.State
}

// findMasters finds those that get the data. The others can never join them again, and are replaced afterwards.
func (r *run) findMasters(ctx context.Context) (err error) {
	patience := answerTime
	if !r.DryRun {
		if started, err := r.machines.Start(ctx); err != nil {
			return err
		} else if started {
			patience = bootTime
		}
	}
	if err := r.reach(ctx); err != nil {
		return err
	}
	if r.record.Rebuilding || r.fleet != nil && r.fleet.DescribeMasters() == nil && !r.Answers {
		r.record.Rebuilding = true
		return nil
	}
	for start := time.Now(); ; time.Sleep(500 * time.Millisecond) {
		if err = r.askMasters(ctx); err == nil || time.Since(start) > patience || ctx.Err() != nil {
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case r.masters != nil:
	case errors.Is(err, nodeapi.ErrOtherCA):
		return err
	case r.fleet == nil && !r.Answers:
		r.Log.Warnf("No master answers, so all count as lost: %v", err)
		r.record.Rebuilding = true
	case err == nil:
		return exit.Cluster.Wrap(errors.New("the API answers, but the platform has none of its masters; if they are being deleted, run the command again when they are gone"))
	default:
		return exit.Cluster.Wrap(fmt.Errorf("masters exist, and none answers: %w\nIf they are beyond repair, delete their machines, and run the command again", err))
	}
	return nil
}

func (r *run) reach(ctx context.Context) (err error) {
	if r.fleet, err = r.machines.Survey(ctx); err != nil {
		return err
	}
	var direct []string
	if r.fleet != nil {
		for _, address := range r.fleet.MasterAddresses() {
			direct = append(direct, address.String())
		}
	}
	if r.Cluster, err = agents.Reach(ctx, r.Env, r.store, direct...); err == nil {
		r.machines.Offer(r.API)
	}
	return err
}

// isGone is true of a node whose machine or disk is known to be.
func (r *run) isGone(peer revision.Peer) bool {
	return r.fleet != nil && !slices.ContainsFunc(r.fleet.Found, func(m platform.Machine) bool { return !m.DiskLost && plan.RunsPeer(m, peer) })
}

// askMasters fails if one that might answer does not.
func (r *run) askMasters(ctx context.Context) error {
	r.masters, r.workers, r.lost = nil, nil, nil
	peers, err := r.Nodes.Peers(ctx)
	for _, peer := range peers {
		if !peer.Master {
			r.workers = append(r.workers, peer)
			continue
		}
		// An earlier run has made data that has no place for the masters which it left out.
		if r.isGone(peer) || r.record.Nodes != nil && !slices.Contains(r.record.Nodes, peer) {
			r.lost = append(r.lost, peer)
			continue
		}
		state, stateErr := r.Nodes.State(ctx, peer)
		if err = errors.Join(err, stateErr); stateErr != nil {
			r.lost = append(r.lost, peer)
		} else {
			r.masters = append(r.masters, master{peer, state})
		}
	}
	return err
}

// dropLostMasters begins the restore anew if a master has been lost since an earlier run of it.
func (r *run) dropLostMasters(context.Context) error {
	staying := slices.DeleteFunc(slices.Clone(r.record.Nodes), func(peer revision.Peer) bool {
		return peer.Master && !slices.ContainsFunc(r.masters, func(m master) bool { return m.Peer == peer })
	})
	if len(staying) < len(r.record.Nodes) {
		r.record.Number, r.record.Nodes = time.Now().UnixMicro(), staying
	}
	return nil
}

// rebuildMasters returns when new masters answer, if all were lost.
func (r *run) rebuildMasters(ctx context.Context) error {
	if !r.record.Rebuilding {
		return nil
	}
	earlier, err := workdir.ReadRestore(r.store)
	r.record.Nodes, r.record.Token = nil, cmp.Or(earlier.Token, rand.Text())
	if err := errors.Join(err, workdir.SaveRestore(r.store, r.record)); err != nil {
		return err
	}
	// A run that was cut short may have removed the bootstrap machine, and another would wait for masters that have registered already.
	if !earlier.Rebuilding || r.checkNewMasters(ctx) != nil {
		r.Log.Info("Making new masters...")
		if err := r.machines.BootMasters(ctx, r.record.Token); err != nil {
			return err
		}
		if err := r.reach(ctx); err != nil {
			return err
		}
		r.Log.Info("Waiting for the new masters...")
		if err := r.API.Retry(ctx, "waiting for the new masters", r.checkNewMasters); err != nil {
			return err
		}
	}
	r.Lap("machines")
	if r.fleet != nil {
		r.workers = nil
		for _, m := range r.fleet.Found {
			if m.Address.IsValid() && !slices.Contains(r.fleet.FoundMasters(), m) {
				r.workers = append(r.workers, revision.Peer{Name: m.Address.String(), Address: m.Address})
			}
		}
	}
	return r.machines.RemoveBootstrap(ctx)
}

// checkNewMasters fails while a master still needs the bootstrap machine.
func (r *run) checkNewMasters(ctx context.Context) error {
	if err := r.askMasters(ctx); err != nil || r.masters == nil {
		return errors.New("not all of them answer")
	}
	for _, m := range r.masters {
		if peers, err := r.Nodes.PeersOf(ctx, m.Peer); err != nil || len(peers) == 0 {
			return errors.New(m.Name + " has not registered")
		}
	}
	return nil
}

// giveUpLostMasters has the `create cluster` that follows replace them.
func (r *run) giveUpLostMasters(context.Context) error {
	var names []string
	if r.fleet == nil && len(r.masters) < r.machines.Masters() {
		names = []string{plan.NewMaster}
	} else if r.fleet != nil {
		names = r.fleet.LostMasters()
		for _, machine := range r.fleet.FoundMasters() {
			if !slices.ContainsFunc(r.masters, func(m master) bool { return plan.RunsPeer(machine, m.Peer) }) {
				names = append(names, machine.Name)
			}
		}
	}
	if names == nil {
		return nil
	}
	// Each is then like a master that has not finished joining.
	return workdir.UpdateLastChange(r.store, func(last *workdir.LastChange) {
		last.Unfinished, last.Joining = true, workdir.With(last.Joining, names...)
	})
}
