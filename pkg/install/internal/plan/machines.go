package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

// Fleet is the machines as they are, as they should be, and as the directory last had them.
type Fleet struct {
	Found []platform.Machine
	// Before is zero in a directory that has made no machines.
	Wanted, Before graph.Fleet
	Last           workdir.LastChange
	// Grouped is set where workers have no names, and each MachineSet is a group.
	Grouped bool
	// TakeOver lets a plan delete workers that the directory never made.
	TakeOver bool
	// Spare is the name of a master that stands in while the others are replaced.
	Spare string
	// Named are the machines that the user has given up.
	Named []string
}

// Machines is what happens to the machines.
type Machines struct {
	// Add, Remove and Replace have only workers.
	Add             []api.Machine
	Remove, Replace []Worker
	// Outdated has the masters that are no longer wanted, or not as they are.
	Outdated []Worker
	// Surplus names the groups that someone else has enlarged. They are left so.
	Surplus []string
}

// Worker is a machine that is to be deleted.
type Worker struct {
	platform.Machine
	Pool string
	// Node has no name if the machine never joined.
	Node live.Node
	// Reason says what a replacement changes, and MadeWith is the hash of the settings that the machine has.
	Reason, MadeWith string
}

// UnknownMachinesError names machines of the cluster that the directory never made.
type UnknownMachinesError struct{ Names []string }

func (e UnknownMachinesError) Error() string {
	return "the cluster has machines that this directory never made: " + output.Summarize(e.Names)
}

// Runs reports whether a node is the one on a machine. An operating system may add its domain to the name.
func Runs(machine platform.Machine, node live.Node) bool {
	if machine.ProviderID != "" && machine.ProviderID == node.ProviderID {
		return true
	}
	name, _, _ := strings.Cut(node.Name, ".")
	return machine.Name == name || machine.Address.IsValid() && machine.Address == node.Address && (machine.Group != "" || node.Ready)
}

// Has reports whether a node's machine exists.
func (f Fleet) Has(node live.Node) bool {
	return slices.ContainsFunc(f.Found, func(m platform.Machine) bool { return Runs(m, node) })
}

// Plan compares the machines.
func (f Fleet) Plan(nodes []live.Node) (Machines, error) {
	var plan Machines
	for _, machine := range f.Missing() {
		if machine.Pool != api.MasterPool {
			plan.Add = append(plan.Add, machine)
		}
	}
	var unknown []string
	wanted, before := f.byOwner(f.Wanted), f.byOwner(f.Before)
	found := map[string][]Worker{}
	for _, machine := range f.Found {
		owner := cmp.Or(machine.Group, machine.Name)
		w := newWorker(machine, nodes, slices.Concat(wanted[owner], before[owner]))
		if w.MadeWith = f.Last.MadeWith[w.Name]; w.MadeWith == "" && before[owner] != nil {
			w.MadeWith = settingsHash(before[owner][0], f.Before.Image)
		}
		found[owner] = append(found[owner], w)
	}
	for _, owner := range slices.Sorted(maps.Keys(found)) {
		workers := found[owner]
		slices.SortStableFunc(workers, byKeepingOrder)
		staying, extra := workers[:min(len(workers), len(wanted[owner]))], workers[min(len(workers), len(wanted[owner])):]
		givenUp := len(before[owner]) > len(wanted[owner]) || slices.Contains(f.Last.Leaving, owner)
		for _, w := range extra {
			switch {
			case f.isMaster(w.Name) && (givenUp || slices.Contains(f.Last.Masters, w.Name)):
				plan.Outdated = append(plan.Outdated, w)
			case w.Pool == api.MasterPool || w.Pool == "" && strings.Contains(w.Name, "-"+api.MasterPool+"-"):
				return plan, exit.Config.Wrap(fmt.Errorf("the cluster has the master %s, which this directory never made, and no plan deletes such a master; "+
					"give controlPlane.replicas and the masters' manifests as the cluster has them", w.Name))
			case givenUp || f.TakeOver:
				plan.Remove = append(plan.Remove, w)
			case f.hasSet(w.Group):
				plan.Surplus = slices.Compact(append(plan.Surplus, owner))
			default:
				unknown = append(unknown, w.Name)
			}
		}
		for _, w := range staying {
			changed := w.MadeWith != "" && w.MadeWith != settingsHash(wanted[owner][0], f.Wanted.Image)
			switch w.Reason = newSettings; {
			case w.Pool == api.MasterPool && changed:
				plan.Outdated = append(plan.Outdated, w)
			case w.Pool == api.MasterPool:
			case w.DiskLost:
				w.Reason = "its disk is gone"
				fallthrough
			case changed:
				plan.Replace = append(plan.Replace, w)
			}
		}
	}
	if unknown != nil {
		return plan, UnknownMachinesError{unknown}
	}
	return plan, f.checkLost()
}

// Missing lists the machines that are wanted and do not exist.
func (f Fleet) Missing() []api.Machine {
	missing := slices.DeleteFunc(slices.Clone(f.Wanted.Machines), f.matcher())
	for n, machine := range missing {
		if owner := f.ownerOf(machine); owner != machine.Name {
			missing[n].Name = "a machine of " + owner
		}
	}
	return append([]api.Machine(nil), missing...)
}

// ExistingWorkers is Before without the masters, and without the workers that do not exist.
func (f Fleet) ExistingWorkers() graph.Fleet {
	exists := f.matcher()
	existing := graph.Fleet{Pools: f.Before.Pools, Sets: slices.Clone(f.Before.Sets)}
	members := map[string]int{}
	for _, machine := range f.Before.Machines {
		if exists(machine) && machine.Pool != api.MasterPool {
			existing.Machines = append(existing.Machines, machine)
			members[machine.Set]++
		}
	}
	for n, set := range existing.Sets {
		existing.Sets[n].Replicas = members[set.Name]
	}
	return existing
}

// matcher returns a function that reports whether a machine exists. Each member of a group answers for one machine only.
func (f Fleet) matcher() func(api.Machine) bool {
	unmatched := map[string]int{}
	for _, machine := range f.Found {
		unmatched[cmp.Or(machine.Group, machine.Name)]++
	}
	return func(machine api.Machine) bool {
		unmatched[f.ownerOf(machine)]--
		return unmatched[f.ownerOf(machine)] >= 0
	}
}

// ownerOf is the name by which a machine is found: its own, or its group's.
func (f Fleet) ownerOf(machine api.Machine) string {
	if f.Grouped && machine.Set != "" {
		return machine.Set
	}
	return machine.Name
}

func (f Fleet) byOwner(fleet graph.Fleet) map[string][]api.Machine {
	machines := map[string][]api.Machine{}
	for _, machine := range fleet.Machines {
		machines[f.ownerOf(machine)] = append(machines[f.ownerOf(machine)], machine)
	}
	return machines
}

// described is what the directory says of a machine, or of its group.
func (f Fleet) described(machine platform.Machine) []api.Machine {
	return f.byOwner(f.Wanted)[cmp.Or(machine.Group, machine.Name)]
}

func (f Fleet) hasSet(name string) bool {
	return slices.ContainsFunc(slices.Concat(f.Wanted.Sets, f.Before.Sets), func(set api.MachineSet) bool { return set.Name == name })
}

// neverJoined returns the workers that have no Node while their pool gets another revision: the last one may be what stopped them.
func (f Fleet) neverJoined(p Plan) (workers []Worker) {
	wanted := f.byOwner(f.Wanted)
	for _, machine := range f.Found {
		w := newWorker(machine, p.Nodes, wanted[cmp.Or(machine.Group, machine.Name)])
		pool, known := p.Desired.Pool(w.Pool)
		published, _ := p.PublishedPool(w.Pool)
		planned := slices.ContainsFunc(slices.Concat(p.Remove, p.Replace), func(other Worker) bool { return other.Name == w.Name })
		if known && !planned && w.Node.Name == "" && w.Pool != api.MasterPool && pool.Revision != published.Revision {
			w.Reason = "it has not joined with its pool's last revision"
			workers = append(workers, w)
		}
	}
	return workers
}

func (f Fleet) replacement(node live.Node, reason string) Worker {
	machine := f.Found[slices.IndexFunc(f.Found, func(m platform.Machine) bool { return Runs(m, node) })]
	return Worker{Machine: machine, Pool: node.Pool, Node: node, Reason: reason}
}

func newWorker(machine platform.Machine, nodes []live.Node, described []api.Machine) Worker {
	w := Worker{Machine: machine}
	if i := slices.IndexFunc(nodes, func(node live.Node) bool { return Runs(machine, node) }); i >= 0 {
		w.Node, w.Pool = nodes[i], nodes[i].Pool
		// A Node stays Ready for most of a minute after its machine has stopped.
		w.Node.Ready = w.Node.Ready && machine.Running
	}
	if len(described) > 0 {
		w.Pool = described[0].Pool
	}
	return w
}

// byKeepingOrder puts last the members that a group should lose first: those that are leaving already or do no work, then the newest.
func byKeepingOrder(a, b Worker) int {
	idle := func(w Worker) int {
		if w.Node.Ready && !w.Node.Leaving {
			return 0
		}
		return 1
	}
	return cmp.Or(idle(a)-idle(b), a.Created.Compare(b.Created))
}

func settingsHash(machine api.Machine, image string) string {
	return revision.Revision(machine.Pool + "\n" + image + "\n" + string(machine.Spec)).ID()
}
