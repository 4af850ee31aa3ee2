package status

import (
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/watch"
)

// state is how a cluster is, in one word.
type state string

const (
	none       state = "none"
	installing state = "installing"
	healthy    state = "healthy"
	degraded   state = "degraded"
	changing   state = "changing"
	stopped    state = "stopped"
)

// judge returns the state and, unless that is healthy, its first reason.
func (s Report) judge() (state, string) {
	answers := s.APIAnswers() || s.agentsAnswer
	switch {
	case len(s.Conditions) == 0 && len(s.Machines) == 0:
		return none, ""
	case !answers && s.machinesListed && len(s.Machines) == 0 && s.installed:
		return none, "the cluster's machines are gone; run `destroy cluster`"
	case !answers && len(s.Machines) > 0 && !slices.ContainsFunc(s.Machines, func(m machine) bool { return m.Running }):
		return stopped, "no machine is running; `start cluster` starts them"
	case !s.installed:
		return installing, s.firstUnmet()
	case s.changedFrom != "":
		return changing, "an installer is at work, from " + s.changedFrom
	}
	for _, n := range s.Nodes {
		if n.Applying != "" {
			return changing, n.Name + " is applying revision " + n.Applying
		}
	}
	// What keeps the reports from being written is the cause of much else.
	if s.APIAnswers() && !watch.Believed(s.Conditions) {
		return degraded, s.firstUnmet()
	}
	if fault := s.firstFault(); fault != "" {
		return degraded, fault
	}
	unmet := s.firstUnmet()
	switch {
	case unmet != "" && (!s.progressing || !s.APIAnswers()):
		return degraded, unmet
	case s.Kubernetes.Unfinished != "":
		return changing, "`" + s.Kubernetes.Unfinished + "` did not finish; run it again"
	case s.Rotation != "":
		return changing, "`" + s.Rotation + "` did not finish; run it again"
	case s.Unfinished:
		return changing, "the last change did not finish; run `create cluster` again"
	case unmet != "":
		return changing, unmet
	}
	for _, n := range s.Nodes {
		if n.Behind() {
			return changing, n.Name + " does not have its pool's revision"
		}
	}
	return healthy, ""
}

// APIAnswers is false also where there is no cluster to ask.
func (s Report) APIAnswers() bool { return len(s.Conditions) > 0 && s.Conditions[0].Met }

// firstFault is what the platform and the nodes themselves show, which may be later than any report.
func (s Report) firstFault() string {
	for _, m := range s.Machines {
		if !m.Running {
			return "machine " + m.Name + " is stopped; `start cluster` starts it"
		}
	}
	for _, n := range s.Nodes {
		switch {
		case len(n.Faults) > 0:
			return n.Name + ": " + n.Faults[0]
		case n.Away && (n.Ready == nil || *n.Ready || s.firstUnmet() != ""):
			// The reports do not mind the Node of a machine that a cloud has replaced.
			return n.Name + " is away"
		}
	}
	return ""
}

func (s Report) firstUnmet() string {
	i := slices.IndexFunc(s.Conditions, func(c api.Condition) bool { return !c.Met })
	if i < 0 {
		return ""
	}
	return "waiting until " + describe(s.Conditions[i])
}

func describe(c api.Condition) string {
	if c.Detail == "" {
		return c.Name
	}
	return c.Name + ": " + c.Detail
}

// InstallerAtWork is true while an installer is changing the cluster.
func (s Report) InstallerAtWork() bool { return s.changedFrom != "" }
