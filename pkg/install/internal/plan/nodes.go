package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/live"
)

// NodeAPI is a *nodeapi.Client.
type NodeAPI interface {
	State(ctx context.Context, peer revision.Peer) (revision.State, error)
	Plan(ctx context.Context, peer revision.Peer, r revision.Revision) (revision.Change, error)
	Stage(ctx context.Context, peer revision.Peer, r revision.Revision, open func(component string) (io.ReadCloser, error)) error
	Apply(ctx context.Context, peer revision.Peer, id string, serial int64) error
	Revision(ctx context.Context, peer revision.Peer, id string) (io.ReadCloser, error)
	Snapshot(ctx context.Context, master revision.Peer) (io.ReadCloser, error)
	KeepSnapshot(ctx context.Context, master revision.Peer) error
	Reboot(ctx context.Context, peer revision.Peer, boot string) error
	Peers(ctx context.Context) ([]revision.Peer, error)
	Members(ctx context.Context) ([]revision.Member, error)
	RemoveMember(ctx context.Context, member revision.Member) error
	Invite(ctx context.Context, invitation revision.Invitation) error
	Leave(ctx context.Context, master revision.Peer) error
}

// parallelNodes is how many nodes are asked at a time.
const parallelNodes = 32

// ErrUpgradeNeeded means that a plan would change the agents, which only an upgrade does.
var ErrUpgradeNeeded = errors.New("the cluster's nodes have another release than this directory; run `upgrade cluster`")

// HasNodeAPI tells the pools of today's agents from those of the first release.
func HasNodeAPI(published []api.Pool) bool { return len(published) == 0 || published[0].Revision != "" }

// planNodes asks each node that may lack its pool's revision what that would do to it.
func (s Survey) planNodes(ctx context.Context, p *Plan) error {
	if !HasNodeAPI(s.Published) && !s.Desired.Upgrade {
		return ErrUpgradeNeeded
	}
	var asked []live.Node
	for _, node := range p.Nodes {
		pool, known := s.Desired.Pool(node.Pool)
		gone := s.Fleet != nil && !s.Fleet.Has(node)
		if known && !gone && (!p.Loses(node) || p.mayServeNewMaster(node)) && (s.Resume || node.Revision != pool.Revision) {
			asked = append(asked, node)
		}
	}
	slices.SortStableFunc(asked, func(a, b live.Node) int { return s.Desired.order(a) - s.Desired.order(b) })

	updates, errs := make([]Update, len(asked)), make([]error, len(asked))
	booted := time.Now().Add(s.Booting)
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	for n, node := range asked {
		group.Go(func() error {
			updates[n], errs[n] = s.ask(ctx, node, booted)
			return nil
		})
	}
	_ = group.Wait() // every failure is in errs
	for n, update := range updates {
		if err := s.classify(p, update, errs[n]); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Or a closed port would pass for workers that are away, and they would all take an untried revision by themselves.
	for n, node := range asked {
		if node.Ready && slices.Contains(p.Away, node.Name) && !p.triesRevision(node.Pool) {
			return unreachable(errs[n])
		}
	}
	return nil
}

// planFirstAgent needs every node to answer, since that agent cannot catch up by itself.
func (s Survey) planFirstAgent(ctx context.Context, p *Plan) error {
	nodes := slices.Clone(p.Nodes)
	slices.SortStableFunc(nodes, func(a, b live.Node) int { return s.Desired.order(a) - s.Desired.order(b) })
	for _, node := range nodes {
		state, err := s.Agents.State(ctx, node.Peer())
		switch {
		case err != nil && node.Revision == "" && !HasNodeAPI(s.Published):
			// The upgrade never reached it.
		case err != nil:
			return unreachable(err)
		case state.Adopted == "":
			return fmt.Errorf("%s was made after the upgrade, and has no earlier agent to go back to. Nothing was changed. "+
				"Make its pool smaller until it is gone, and run `rollback cluster` again", node.Name)
		case state.Revision != state.Adopted || state.Applying != "" || node.Revision != "":
			u := Update{Node: node, State: state, Change: revision.Change{
				Components: []string{api.AgentComponent, "containerd"}, Restarts: []string{"containerd.service", "kubelet.service"},
				Drain: "the operating system's containerd cannot take over its pods",
			}}
			if node.Pool == api.MasterPool {
				u.Change.Restarts = append(u.Change.Restarts, "kube-apiserver.service")
			}
			p.Updates = append(p.Updates, u)
		}
	}
	return nil
}

// triesRevision reports whether a pool's revision is published already, or some node of the pool has it or is to get it.
func (p Plan) triesRevision(name string) bool {
	pool, _ := p.Desired.Pool(name)
	published, _ := p.PublishedPool(name)
	return published.Revision == pool.Revision ||
		slices.ContainsFunc(p.Nodes, func(n live.Node) bool { return n.Revision == pool.Revision }) ||
		slices.ContainsFunc(p.Updates, func(u Update) bool { return u.Pool == name }) ||
		slices.ContainsFunc(p.Replace, func(w Worker) bool { return w.Pool == name })
}

func unreachable(err error) error {
	return fmt.Errorf("%w\nNothing was changed. This host must reach TCP port %d of a master, or of the API's balancer, and the masters that port of every node. "+
		"If the node has just stopped, run the command again once its Node is no longer Ready", err, api.JournalPort)
}

// order puts the masters first, and then the pools as the config lists them.
func (d Desired) order(node live.Node) int {
	return slices.IndexFunc(d.Pools, func(p Pool) bool { return p.Name == node.Pool })
}

func (s Survey) ask(ctx context.Context, node live.Node, booted time.Time) (u Update, err error) {
	u.Node = node
	for {
		u.State, err = s.Agents.State(ctx, node.Peer())
		if err == nil || time.Now().After(booted) || ctx.Err() != nil {
			break
		}
		time.Sleep(500 * time.Millisecond)
	}
	if pool, _ := s.Desired.Pool(node.Pool); err == nil && u.State.Revision != pool.Revision {
		u.Change, err = s.Agents.Plan(ctx, node.Peer(), pool.Rendered)
	}
	return u, err
}

// classify gives a node its place in the plan, by its answer.
func (s Survey) classify(p *Plan, u Update, askErr error) error {
	pool, _ := s.Desired.Pool(u.Pool)
	master := u.Pool == api.MasterPool
	switch {
	// A worker that booted during an upgrade may have the old agent too, which reports no revision.
	case askErr != nil && u.State.Protocol == 0 && (!HasNodeAPI(s.Published) || s.Desired.Upgrade && u.Ready && u.Revision == ""):
		if !u.Ready {
			return fmt.Errorf("%s is not Ready, and could not catch up later; bring it back, or delete its Node and its machine", u.Name)
		}
		p.Adopt = append(p.Adopt, u.Node)
	case errors.Is(askErr, nodeapi.ErrUnreachable) && u.Revision == pool.Revision:
	case errors.Is(askErr, nodeapi.ErrUnreachable) && master && u.Ready:
		return unreachable(askErr)
	case errors.Is(askErr, nodeapi.ErrUnreachable):
		p.Away = append(p.Away, u.Name)
	case askErr != nil:
		return askErr
	case u.State.Revision == pool.Revision && u.State.Applying == "":
	case !s.Desired.Upgrade && slices.Contains(u.Change.Components, api.AgentComponent):
		return ErrUpgradeNeeded
	case u.Change.NewMachine == nil:
		p.Updates = append(p.Updates, u)
	case master || s.Fleet == nil:
		return exit.Config.Wrap(fmt.Errorf("the snippets or MachineConfigs of pool %s change %s, which only a first boot applies, and the installer does not replace %s for that. "+
			"Nothing was changed. Undo the edit; for workers, add a pool that has it", u.Pool, strings.Join(u.Change.NewMachine, ", "), u.Name))
	default:
		p.Replace = append(p.Replace, s.Fleet.replacement(u.Node, strings.Join(u.Change.NewMachine, ", ")))
	}
	return nil
}
