// Package plan works out what differs between a directory and its running cluster, as a value that can be printed.
package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/installer/installer/internal/kubeapply"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// Desired is the cluster as the directory describes it.
type Desired struct {
	// Pools has the masters first.
	Pools     []Pool
	Manifests []api.Manifest
	// KeepsRelease is set while the cluster has another release than the installer. Only its pools' sizes can change then.
	KeepsRelease bool
	// Upgrade lets the nodes' agents change.
	Upgrade bool
	// Ahead has the pools as a later step of the upgrade will make them. Nodes get those components now.
	Ahead []Pool
	// Rollback has workers change before masters.
	Rollback bool
	// FirstAgent, with KeepsRelease, has each node go back to what it had before it got the node API. Access is the Secret that this needs.
	FirstAgent bool
	Access     []byte
}

// Pool is what a pool's nodes should be.
type Pool struct {
	// Pool is as it is to be published, but for its Serial.
	api.Pool
	// Rendered is empty under KeepsRelease.
	Rendered       revision.Revision
	MaxUnavailable int
}

// Pool finds a pool by its name.
func (d Desired) Pool(name string) (Pool, bool) {
	i := slices.IndexFunc(d.Pools, func(p Pool) bool { return p.Name == name })
	if i < 0 {
		return Pool{}, false
	}
	return d.Pools[i], true
}

// Plan is a change to a running cluster, in the order in which it is made.
type Plan struct {
	Desired Desired
	// Published are the pools as the cluster has them now.
	Published []api.Pool
	Nodes     []live.Node

	// Adopt has the nodes whose agents have no node API. What else happens to them is planned once they have one.
	Adopt []live.Node
	// Updates has the masters first.
	Updates []Update
	// Reboots means that the updates are reboots, and nothing else happens.
	Reboots bool
	// Away names the nodes that need a new revision and do not answer.
	Away      []string
	Manifests kubeapply.Plan
	Machines
	// MasterSteps add and remove masters. Voters counts etcd's members before them, and is zero if that was not asked.
	MasterSteps []MasterStep
	Voters      int
	// Asked has the names that `replace machine` was given, and Named the machines that are still to go for that.
	Asked, Named []string
	// Uncordon has the Nodes that an earlier run cordoned and that stay, and Orphans those whose machines it deleted.
	Uncordon, Orphans []string
	// Resume is set if an earlier run took edits and did not finish.
	Resume bool
}

// Update is a new revision for a node.
type Update struct {
	live.Node
	State  revision.State
	Change revision.Change
}

// Restarts reports whether the update restarts a unit, which is named without ".service".
func (u Update) Restarts(unit string) bool {
	return slices.Contains(u.Change.Restarts, unit+".service")
}

// Empty reports whether the cluster matches the directory already.
func (p Plan) Empty() bool { return !p.Resume && len(p.Steps()) == 0 }

// Remember records what the directory will no longer know once it has taken its edits.
func (p Plan) Remember(last *workdir.LastChange) {
	last.Unfinished, last.Leaving, last.MadeWith = true, nil, map[string]string{}
	for _, w := range p.Remove {
		last.Leaving = append(last.Leaving, cmp.Or(w.Group, w.Name))
	}
	last.Replacing, last.Asked = workdir.With(p.Named), workdir.With(last.Asked, p.Asked...)
	for _, machine := range p.Add {
		last.Deleted(machine.Name)
	}
	for n, step := range p.MasterSteps {
		last.Masters = workdir.With(last.Masters, step.Name)
		if step.Add && !slices.ContainsFunc(p.MasterSteps[:n], func(earlier MasterStep) bool { return earlier.Name == step.Name }) {
			last.Deleted(step.Name)
			last.Joining = workdir.With(last.Joining, step.Name)
		}
	}
	for _, w := range slices.Concat(p.Remove, p.Replace, p.Outdated) {
		if w.MadeWith != "" {
			last.MadeWith[w.Name] = w.MadeWith
		}
	}
}

// AwayMasters names the masters among Away.
func (p Plan) AwayMasters() (names []string) {
	for _, node := range p.Nodes {
		if node.Pool == api.MasterPool && slices.Contains(p.Away, node.Name) {
			names = append(names, node.Name)
		}
	}
	return names
}

// Masters counts the cluster's masters.
func (p Plan) Masters() int { return cmp.Or(p.Voters, p.Desired.Pools[0].Replicas) }

// Loses reports whether the plan deletes a node's machine.
func (p Plan) Loses(node live.Node) bool {
	_, removed := p.removal(node)
	return removed || slices.ContainsFunc(slices.Concat(p.Remove, p.Replace), func(w Worker) bool { return w.Node.Name == node.Name })
}

func (p Plan) removal(node live.Node) (MasterStep, bool) {
	i := slices.IndexFunc(p.MasterSteps, func(step MasterStep) bool { return step.Node == node.Name })
	if i < 0 {
		return MasterStep{}, false
	}
	return p.MasterSteps[i], true
}

// mayServeNewMaster is true of a master that goes, and may give a new one its own revision before that.
func (p Plan) mayServeNewMaster(node live.Node) bool {
	step, removed := p.removal(node)
	return removed && !step.Dead && slices.ContainsFunc(p.MasterSteps, func(step MasterStep) bool { return step.Add })
}

// Survey asks a cluster how it differs from what is desired. It changes nothing.
type Survey struct {
	Cluster *live.Cluster
	// Agents is nil where the cluster keeps its release.
	Agents  NodeAPI
	Desired Desired
	// Published are the cluster's pools.
	Published []api.Pool
	// Fleet is nil where the user makes the machines.
	Fleet *Fleet
	// Resume means that an earlier run may have left nodes in the middle of a revision.
	Resume bool
	Last   workdir.LastChange
	// Replace names machines or Nodes that are to be made anew.
	Replace []string
	// Booting is how long a node that does not answer is waited for, as its machine has just been started.
	Booting time.Duration
}

// Plan makes the plan, or refuses what the cluster cannot follow.
func (s Survey) Plan(ctx context.Context) (Plan, error) {
	p := Plan{Desired: s.Desired, Published: s.Published, Resume: s.Resume}
	var err error
	if p.Nodes, err = s.Cluster.Nodes(ctx); err != nil {
		return p, err
	}
	if err := s.findNamed(&p); err != nil {
		return p, err
	}
	if s.Fleet != nil {
		s.Fleet.Named = p.Named
		if p.Machines, err = s.Fleet.Plan(p.Nodes); err != nil {
			return p, err
		}
		if s.Resume {
			p.Replace = append(p.Replace, s.Fleet.neverJoined(p)...)
		}
	}
	if err := s.planMasters(ctx, &p); err != nil {
		return p, err
	}
	s.planNamedWorkers(&p)
	if s.Desired.FirstAgent {
		err = s.planFirstAgent(ctx, &p)
	} else if !s.Desired.KeepsRelease {
		err = s.planNodes(ctx, &p)
	}
	if err != nil {
		return p, err
	}
	for _, node := range p.Nodes {
		switch {
		case p.Loses(node):
		case s.isOrphan(p, node):
			p.Orphans = append(p.Orphans, node.Name)
		case node.Leaving:
			p.Uncordon = append(p.Uncordon, node.Name)
		}
	}
	if s.Desired.KeepsRelease || p.Adopt != nil {
		return p, nil
	}
	p.Manifests, err = s.Cluster.Manifests.Plan(ctx, s.Desired.Manifests)
	return p, err
}
