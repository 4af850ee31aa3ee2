package plan

import (
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/platform"
)

// resolve finds what a name stands for. A machine's own name is preferred to its Node's.
func (s Survey) resolve(name string, nodes []live.Node) (machine platform.Machine, node live.Node) {
	if i := slices.IndexFunc(nodes, func(n live.Node) bool { return n.Name == name }); i >= 0 {
		node = nodes[i]
	}
	if s.Fleet == nil {
		return machine, node
	}
	i := slices.IndexFunc(s.Fleet.Found, func(m platform.Machine) bool {
		return m.Name == name || node.Name != "" && (Runs(m, node) || node.Pool == api.MasterPool && RunsPeer(m, node.Peer()))
	})
	if i < 0 {
		return machine, node
	}
	machine = s.Fleet.Found[i]
	if i := slices.IndexFunc(nodes, func(n live.Node) bool { return Runs(machine, n) }); i >= 0 {
		node = nodes[i]
	}
	return machine, node
}

// findNamed sets p.Named: what `replace machine` is given, less what an earlier run of it has done, and what that run has left.
func (s Survey) findNamed(p *Plan) error {
	p.Asked, p.Named = s.Replace, slices.Clone(s.Last.Replacing)
	for _, name := range s.Replace {
		machine, node := s.resolve(name, p.Nodes)
		resumed := slices.Contains(s.Last.Asked, name)
		switch {
		case resumed && (node.Ready || slices.Contains(s.Last.Joining, machine.Name)):
		case machine.Name != "":
			p.Named = append(p.Named, machine.Name)
		case node.Name != "" || s.Fleet != nil && slices.ContainsFunc(s.Fleet.Wanted.Machines, named(name)) && (!s.Fleet.Grouped || s.Fleet.isMaster(name)):
			p.Named = append(p.Named, name)
		case !resumed:
			return fmt.Errorf("the cluster has no machine and no Node called %s; `status` lists them", name)
		}
	}
	return nil
}

// planNamedWorkers leaves a machine that is gone to Add.
func (s Survey) planNamedWorkers(p *Plan) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.Named))) {
		machine, node := s.resolve(name, p.Nodes)
		w := Worker{Machine: machine, Pool: node.Pool, Node: node, Reason: askedFor}
		switch {
		case node.Pool == api.MasterPool || slices.ContainsFunc(p.MasterSteps, func(step MasterStep) bool { return step.Name == name }):
		case slices.ContainsFunc(slices.Concat(p.Remove, p.Replace), func(other Worker) bool { return other.Name == name }):
		case s.Fleet == nil && node.Name != "":
			w.Name = name
			p.Replace = append(p.Replace, w)
		case machine.Name != "":
			w = newWorker(machine, p.Nodes, s.Fleet.described(machine))
			w.Reason = askedFor
			p.Replace = append(p.Replace, w)
		}
	}
}

// isOrphan is true of a Node whose machine is gone, if the installer cordoned it, was told so, or is about to make one of that name.
func (s Survey) isOrphan(p Plan, node live.Node) bool {
	if s.Fleet == nil || s.Fleet.Has(node) {
		return false
	}
	return node.Leaving || slices.Contains(p.Named, node.Name) || slices.ContainsFunc(p.Add, func(m api.Machine) bool { return Runs(platform.Machine{Name: m.Name}, node) })
}
