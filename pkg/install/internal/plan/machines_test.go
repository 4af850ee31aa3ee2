package plan

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/platform"
)

func group(set, size string, replicas int) graph.Fleet {
	fleet := graph.Fleet{Sets: []api.MachineSet{{Name: set, Replicas: replicas}}}
	for n := range replicas {
		fleet.Machines = append(fleet.Machines, api.Machine{Name: fmt.Sprint(set, "-", n), Pool: "worker", Set: set, Spec: []byte(size)})
	}
	return fleet
}

// members has four machines in the group a, oldest first. The first has no Ready Node.
func members() (found []platform.Machine, nodes []live.Node) {
	for n := range 4 {
		address := netip.AddrFrom4([4]byte{192, 0, 2, byte(n)})
		found = append(found, platform.Machine{Name: fmt.Sprint("i-", n), Group: "a", Address: address, Running: true, Created: time.Unix(int64(n), 0)})
		nodes = append(nodes, live.Node{Name: fmt.Sprint("ip-", n), Pool: "worker", Address: address, Ready: n != 0})
	}
	return found, nodes
}

func names(workers []Worker) (all []string) {
	for _, w := range workers {
		all = append(all, w.Name)
	}
	return all
}

func TestAGroupLosesTheIdleAndThenTheNewest(t *testing.T) {
	found, nodes := members()
	plan, err := Fleet{Found: found, Before: group("a", "1", 4), Wanted: group("a", "1", 2), Grouped: true}.Plan(nodes)
	require.NoError(t, err)
	assert.Equal(t, []string{"i-3", "i-0"}, names(plan.Remove))
}

func TestAGroupThatSomeoneElseEnlargedIsLeft(t *testing.T) {
	found, nodes := members()
	plan, err := Fleet{Found: found, Before: group("a", "1", 2), Wanted: group("a", "1", 2), Grouped: true}.Plan(nodes)
	require.NoError(t, err)
	assert.Equal(t, Machines{Surplus: []string{"a"}}, plan)

	_, err = Fleet{Found: found, Before: group("b", "1", 2), Wanted: group("b", "1", 2), Grouped: true}.Plan(nodes)
	assert.ErrorAs(t, err, new(UnknownMachinesError))
}

func TestAReplacementIsResumedOrUndone(t *testing.T) {
	found, nodes := members()
	small, large := group("a", `"small"`, 4), group("a", `"large"`, 4)
	first, err := Fleet{Found: found, Before: small, Wanted: large, Grouped: true}.Plan(nodes)
	require.NoError(t, err)
	require.Len(t, first.Replace, 4)

	// The run took the edit, and replaced one machine.
	var last workdir.LastChange
	Plan{Machines: first}.Remember(&last)
	found[1].Name = "i-new"
	resumed, err := Fleet{Found: found, Before: large, Wanted: large, Last: last, Grouped: true}.Plan(nodes)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"i-0", "i-2", "i-3"}, names(resumed.Replace))
	undone, err := Fleet{Found: found, Before: large, Wanted: small, Last: last, Grouped: true}.Plan(nodes)
	require.NoError(t, err)
	assert.Equal(t, []string{"i-new"}, names(undone.Replace))
}

func TestANewSharedImageReplacesOnlyTheWorkers(t *testing.T) {
	before := graph.Fleet{Machines: []api.Machine{{Name: "m", Pool: api.MasterPool}, {Name: "w", Pool: "worker"}}, Image: "old"}
	wanted := before
	wanted.Image = "new"
	plan, err := Fleet{Found: []platform.Machine{{Name: "m"}, {Name: "w"}}, Before: before, Wanted: wanted}.Plan(nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"w"}, names(plan.Replace))
}
