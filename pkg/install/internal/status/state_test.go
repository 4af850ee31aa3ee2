package status

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/pkg/api"
)

func TestState(t *testing.T) {
	silent := func(s *Report) { s.Conditions, s.Nodes = []api.Condition{{Name: "the API answers"}}, nil }
	waiting := func(s *Report) { s.Conditions[1].Met, s.progressing = false, true }
	for name, c := range map[string]struct {
		edit func(*Report)
		want state
	}{
		"all is well":                 {func(*Report) {}, healthy},
		"an edit is not applied":      {func(s *Report) { s.Edits = []string{"sshKey"} }, healthy},
		"nothing was made":            {func(s *Report) { *s = Report{} }, none},
		"the machines are gone":       {func(s *Report) { silent(s); s.Machines = nil }, none},
		"machines boot":               {func(s *Report) { silent(s); s.installed = false }, installing},
		"all machines are off":        {func(s *Report) { silent(s); s.Machines = []machine{{}} }, stopped},
		"silent, and no way to look":  {func(s *Report) { silent(s); s.Machines, s.machinesListed = nil, false }, degraded},
		"one is off, not yet noticed": {func(s *Report) { s.Machines = append(s.Machines, machine{}) }, degraded},
		"a node's own probe fails":    {func(s *Report) { s.Nodes[0].Faults = []string{"kubelet"} }, degraded},
		"an operator fails":           {func(s *Report) { s.Conditions[1].Met = false }, degraded},
		"a change is awaited":         {waiting, changing},
		"but its node is away":        {func(s *Report) { waiting(s); s.Nodes[0].Away, s.Nodes[0].Ready = true, new(false) }, degraded},
		"a replaced machine's Node":   {func(s *Report) { s.Nodes = append(s.Nodes, Node{Away: true, Ready: new(false)}) }, healthy},
		"a rollout restarts a unit":   {func(s *Report) { s.Conditions[1].Met, s.changedFrom = false, "host" }, changing},
		"a change was cut short":      {func(s *Report) { s.Unfinished = true }, changing},
		"a node is behind":            {func(s *Report) { s.Nodes[0].Revision = "old" }, changing},
	} {
		s := Report{
			Conditions: []api.Condition{{Name: "the API answers", Met: true}, {Name: "operator nodes is available", Met: true}},
			Machines:   []machine{{Running: true}}, machinesListed: true, progress: progress{installed: true},
			Nodes: []Node{{Ready: new(true), Revision: "new", PoolRevision: "new"}},
		}
		c.edit(&s)
		got, _ := s.judge()
		assert.Equal(t, c.want, got, name)
	}
}
