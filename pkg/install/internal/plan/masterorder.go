package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// electionTime is how long etcd may be without a leader when a master has just stopped.
	electionTime = 15 * time.Second
	askedFor     = "you asked for it"
	newSettings  = "the machine's settings"
)

// keptMasters names the masters that a cluster of the user's machines is to have. Those that must go, and then the sick, come last.
func keptMasters(masters []Master, replicas int) (names []string) {
	rank := func(m Master) int {
		switch {
		case m.Reason != "":
			return 2
		case !m.Healthy:
			return 1
		}
		return 0
	}
	for _, m := range slices.SortedStableFunc(slices.Values(masters), func(a, b Master) int { return rank(a) - rank(b) }) {
		if m.Votes() {
			names = append(names, m.Name)
		}
	}
	for len(names) < replicas {
		names = append(names, NewMaster)
	}
	return names[:replicas]
}

// orderMasters lists the steps from the masters that exist to the wanted ones. The dead go first, since etcd
// takes no member while one is down. Spare names a master for the time of the change, and is empty where the user makes them.
func orderMasters(masters []Master, wanted []string, spare string) ([]MasterStep, error) {
	var dead, added, replaced, surplus []MasterStep
	var sick []string
	var outdated bool
	for _, m := range masters {
		step := MasterStep{Name: m.Name, Node: m.Node.Name, Stays: slices.Contains(wanted, m.Name), Dead: !m.Healthy, Reason: m.Reason}
		switch {
		// It may only be rebooting, and nobody has given it up.
		case step.Stays && (m.Reason == "" || m.Reason == newSettings) && !m.Healthy:
			sick, outdated = append(sick, m.Name), outdated || m.Reason != ""
		case step.Stays && m.Reason == "":
		case !m.Healthy:
			dead = append(dead, step)
		case step.Stays:
			replaced = append(replaced, step)
		default:
			surplus = append(surplus, step)
		}
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(masters, func(m Master) bool { return m.Name == name && (m.Healthy || m.Reason == "") }) {
			added = append(added, MasterStep{Add: true, Name: name})
		}
	}
	if sick != nil && (outdated || len(added)+len(replaced)+len(surplus) > 0) {
		return nil, fmt.Errorf("etcd is not healthy on %s, so a change of the other masters could cost the quorum. Nothing was changed. "+
			"Bring it back, or name it in `replace machine`", strings.Join(sick, " and "))
	}

	steps := slices.Concat(dead, added)
	// New settings may not work, and fewer than three masters cannot spare one.
	addFirst := surplus == nil && slices.ContainsFunc(replaced, func(s MasterStep) bool { return s.Reason == newSettings || len(wanted) < 3 })
	if addFirst && spare != "" {
		steps, surplus = append(steps, MasterStep{Add: true, Name: spare}), []MasterStep{{Name: spare}}
	}
	for _, step := range replaced {
		pair := []MasterStep{step, {Add: true, Name: step.Name}}
		if addFirst && spare == "" {
			slices.Reverse(pair)
		}
		steps = append(steps, pair...)
	}
	steps = append(steps, surplus...)
	for n, step := range steps {
		if spare == "" && step.Add {
			steps[n].Name = NewMaster
		}
	}
	return steps, nil
}
