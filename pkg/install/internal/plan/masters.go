package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/platform"
)

// NewMaster stands for the name of a master that the user is to boot.
const NewMaster = "a new master"

// Master is all that exists of one. Any of its three parts may be zero.
type Master struct {
	// Name is the machine's if there is one, and otherwise the member's.
	Name    string
	Machine platform.Machine
	Member  revision.Member
	Node    live.Node

	// Healthy is set if its member is part of the quorum. Faults are what else is wrong.
	Healthy bool
	Faults  []string
	// Reason, if set, says why it must go.
	Reason string
}

// Votes reports whether the master counts towards etcd's quorum.
func (m Master) Votes() bool { return m.Member.ID != "" && !m.Member.Learner }

// MasterStep adds or removes one master.
type MasterStep struct {
	Add  bool
	Name string
	// Node names the one that a removal deletes.
	Node string
	// Stays is set on a removal that an addition of the same name follows.
	Stays bool
	// Dead is set on the removal of a master that serves nothing.
	Dead   bool
	Reason string
}

// FindMasters matches etcd's members with the masters' machines and Nodes, and asks each how it is.
func FindMasters(ctx context.Context, agents NodeAPI, machines []platform.Machine, nodes []live.Node) ([]Master, error) {
	members, err := agents.Members(ctx)
	if err != nil {
		return nil, err
	}
	var masters []Master
	for _, machine := range machines {
		masters = append(masters, Master{Name: machine.Name, Machine: machine})
	}
	for _, member := range members {
		i := slices.IndexFunc(masters, func(m Master) bool { return m.Member.ID == "" && RunsPeer(m.Machine, member.Peer()) })
		if i < 0 {
			i, masters = len(masters), append(masters, Master{Name: cmp.Or(member.Name, member.Address.String())})
		}
		masters[i].Member = member
	}
	var asking sync.WaitGroup
	for n := range masters {
		m := &masters[n]
		if i := slices.IndexFunc(nodes, func(node live.Node) bool {
			return node.Name == m.Member.Name || node.Pool == api.MasterPool && RunsPeer(m.Machine, node.Peer())
		}); i >= 0 {
			m.Node = nodes[i]
		}
		if !m.Votes() || machines != nil && !m.Machine.Running {
			m.Faults = []string{"it is off or gone"}
			continue
		}
		asking.Go(func() {
			state, err := agents.State(ctx, m.Member.Peer())
			if m.Healthy, m.Faults = state.EtcdHealthy, state.Faults; err != nil {
				m.Faults = []string{"it does not answer"}
			}
		})
	}
	asking.Wait()
	return masters, context.Cause(ctx)
}

// RunsPeer reports whether a peer is the one on a machine.
func RunsPeer(machine platform.Machine, peer revision.Peer) bool {
	name, _, _ := strings.Cut(peer.Name, ".")
	return machine.Name != "" && (machine.Name == name || machine.Address.IsValid() && machine.Address == peer.Address)
}

// mastersMayDiffer spares an ordinary plan the questions to etcd.
func (s Survey) mastersMayDiffer(p Plan) bool {
	nodes := slices.DeleteFunc(slices.Clone(p.Nodes), func(n live.Node) bool { return n.Pool != api.MasterPool })
	isMaster := func(name string) bool {
		return slices.ContainsFunc(nodes, func(n live.Node) bool { return n.Name == name })
	}
	if s.Fleet != nil {
		return p.Outdated != nil || s.Last.Joining != nil || s.Last.Masters != nil || s.Fleet.lacksMasters() ||
			slices.ContainsFunc(p.Named, func(name string) bool { return isMaster(name) || s.Fleet.isMaster(name) })
	}
	published, _ := p.PublishedPool(api.MasterPool)
	return s.Last.Joining != nil || s.Last.Masters != nil || slices.ContainsFunc(p.Named, isMaster) || published.Replicas != s.Desired.Pools[0].Replicas
}

func (s Survey) planMasters(ctx context.Context, p *Plan) error {
	if !s.mastersMayDiffer(*p) {
		return nil
	}
	if s.Desired.KeepsRelease || !HasNodeAPI(s.Published) {
		return exit.Config.Wrap(errors.New("only the installer that made the cluster or upgraded it last can add, remove or replace masters. Nothing was changed"))
	}
	masters, err := s.findMasters(ctx, *p)
	if err != nil {
		return err
	}
	for n, m := range masters {
		if m.Votes() {
			p.Voters++
		}
		outdated := slices.IndexFunc(p.Outdated, func(w Worker) bool { return w.Name == m.Name })
		switch {
		case slices.Contains(p.Named, m.Name) || slices.Contains(p.Named, m.Node.Name):
			masters[n].Reason = askedFor
		case m.Member.Learner || !m.Healthy && slices.Contains(s.Last.Joining, m.Name):
			masters[n].Reason = "it is no working member of etcd"
		case outdated >= 0:
			masters[n].Reason = p.Outdated[outdated].Reason
		case s.Fleet != nil && m.Healthy && m.Machine.Name == "":
			return fmt.Errorf("etcd has the member %s, which is on none of the cluster's machines. Nothing was changed", m.Name)
		}
	}
	if healthy := len(slices.DeleteFunc(slices.Clone(masters), func(m Master) bool { return !m.Healthy })); healthy <= p.Voters/2 {
		return fmt.Errorf("only %d of the %d masters say that their etcd is healthy. Nothing was changed. Run the command again when most do", healthy, p.Voters)
	}
	if s.Fleet == nil {
		p.MasterSteps, err = orderMasters(masters, keptMasters(masters, s.Desired.Pools[0].Replicas), "")
		return err
	}
	var wanted []string
	for _, machine := range s.Fleet.WantedMasters() {
		wanted = append(wanted, machine.Name)
	}
	p.MasterSteps, err = orderMasters(masters, wanted, s.Fleet.Spare)
	return err
}

// findMasters gives those that were just started their time to boot.
func (s Survey) findMasters(ctx context.Context, p Plan) (masters []Master, err error) {
	var machines []platform.Machine
	if s.Fleet != nil {
		machines = s.Fleet.FoundMasters()
	}
	booting := func(m Master) bool {
		return m.Votes() && !m.Healthy && m.Machine.Running && !slices.Contains(p.Named, m.Name)
	}
	booted := time.Now().Add(s.Booting)
	err = s.Cluster.Retry(ctx, "asking for etcd's members", func(ctx context.Context) (err error) {
		masters, err = FindMasters(ctx, s.Agents, machines, p.Nodes)
		switch i := slices.IndexFunc(masters, booting); {
		case err != nil && time.Since(booted) > electionTime:
			return live.Final(unreachable(err))
		case i >= 0 && time.Now().Before(booted):
			return errors.New(masters[i].Name + " is booting")
		}
		return err
	})
	return masters, err
}
