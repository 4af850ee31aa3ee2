package converge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
)

const (
	// probeTimeout is generous, for emulated machines. A unit that exits is noticed long before.
	probeTimeout = 5 * time.Minute
	// excusedTimeout is the wait for a unit that did not work before either, or that takes long to start.
	excusedTimeout = 15 * time.Second
	// settleTime is how long a unit must run where no probe can tell that it will go on.
	settleTime = 1500 * time.Millisecond
	// newAgentTime is longer: its health check answers before it has begun most of its work.
	newAgentTime = 8 * time.Second
	// toleratedExits lets a unit fail once, as on a port that is not free yet.
	toleratedExits = 1
)

// restarter stops and starts units in a safe order, and judges them against how they were before.
type restarter struct {
	Node
	checks map[string]check
	before survey
	// lenient is set while going back, when a unit that fails must not keep the others down.
	lenient      bool
	resetKubelet bool
	newAgent     bool
}

// startOrder lists the units that others depend on. Each is ready before the next starts.
var startOrder = []string{balancerUnit, containerdUnit, etcdUnit, apiServerUnit}

// stop ends the units that go, and those that must not see another restart.
func (r restarter) stop(ctx context.Context, leaving, restarting []string) error {
	var errs []error
	if slices.Contains(restarting, apiServerUnit) {
		errs = append(errs, systemctl(ctx, "stop", apiServerUnit))
	}
	if slices.Contains(restarting, etcdUnit) {
		all, err := members.Load(MembersFile)
		if err := errors.Join(err, etcd.HandOverLeadership(ctx, all)); err != nil {
			r.Log.Warnf("Moving etcd's leadership: %v", err)
		}
	}
	if r.resetKubelet {
		errs = append(errs, systemctl(ctx, "stop", kubeletUnit), r.removeAssignments())
	}
	return errors.Join(append(errs, onUnits(ctx, "stop", leaving))...)
}

func (n Node) removeAssignments() error {
	var errs []error
	for _, name := range assignmentFiles {
		errs = append(errs, os.RemoveAll(n.path(name)))
	}
	return errors.Join(errs...)
}

// start restarts the units. The agent comes last, since it starts whatever of its own it finds stopped.
func (r restarter) start(ctx context.Context, units []string) error {
	last := []string{agentUnit, nodeAPIUnit}
	var groups [][]string
	for _, unit := range startOrder {
		groups = append(groups, []string{unit})
	}
	groups = append(groups, slices.DeleteFunc(slices.Clone(units), func(u string) bool { return slices.Contains(startOrder, u) || slices.Contains(last, u) }), last)
	var errs []error
	for _, group := range groups {
		group = slices.DeleteFunc(slices.Clone(group), func(u string) bool { return !slices.Contains(units, u) })
		if len(group) == 0 {
			continue
		}
		r.Log.Infof("Restarting %v", group)
		_ = onUnits(ctx, "reset-failed", group) // it fails for a unit that systemd has not loaded, which has no count to reset
		since := time.Now()
		err := onUnits(ctx, "restart --no-block", group)
		if err == nil {
			err = r.await(ctx, group, since, true)
		}
		if errs = append(errs, err); err != nil && !r.lenient {
			break
		}
	}
	return errors.Join(errs...)
}

// awaitOthers makes sure that what worked before and was not restarted still works.
func (r restarter) awaitOthers(ctx context.Context, touched []string, since time.Time) error {
	return r.await(ctx, slices.DeleteFunc(slices.Sorted(maps.Keys(r.checks)), func(unit string) bool {
		return slices.Contains(touched, unit) || r.before.faults[unit] != nil || unit == nodeAPIUnit
	}), since, false)
}

// await returns when every unit has passed, or one has failed.
func (r restarter) await(ctx context.Context, units []string, since time.Time, restarted bool) error {
	for start := time.Now(); len(units) > 0; {
		states, err := show(ctx, units...)
		if err != nil {
			return err
		}
		var waiting []string
		for _, unit := range units {
			done, err := r.judge(ctx, unit, states[unit], time.Since(start), restarted)
			if err != nil {
				return fmt.Errorf("%s %w: %s", unit, err, quoteLog(ctx, unit, since))
			} else if !done {
				waiting = append(waiting, unit)
			}
		}
		if units = waiting; len(units) > 0 && !loop.Sleep(ctx, loop.Pause(start)) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// judge decides whether a unit has passed, has failed, or needs more time.
func (r restarter) judge(ctx context.Context, unit string, state unitState, waited time.Duration, restarted bool) (done bool, err error) {
	c, hasProbe := r.checks[unit]
	excused := func() bool { return c.excused != nil && c.excused(ctx) }
	if restarted && !state.queued && (state.active == "failed" || state.exits() > toleratedExits) {
		// etcd waits for its peers, and the API server for etcd, so a quick exit is their own fault.
		blameless := unit != etcdUnit && (unit != apiServerUnit || waited > excusedTimeout) && excused()
		if blameless || r.before.states[unit].failing() {
			return true, nil
		}
		return false, errors.New("exits")
	}
	settled := state.active == "active" && state.age > settleTime
	if !hasProbe {
		// A one-shot unit has ended well, or is still at work.
		ended := state.active == "inactive" || state.sub == "exited"
		return !state.queued && (settled || ended) || waited > excusedTimeout && state.exits() == 0 || waited > probeTimeout, nil
	}
	fault := errors.New("it has not started")
	if !state.queued && (state.active == "active" || unit == nodeAPIUnit) {
		fault = c.probe(ctx)
	}
	switch {
	case fault == nil && restarted && unit == agentUnit && r.newAgent:
		return state.age > newAgentTime, nil
	case fault == nil:
		return settled || !restarted || unit != agentUnit, nil
	case waited > excusedTimeout && (r.before.faults[unit] != nil && r.before.states[unit].started() || r.lenient && waited > probeTimeout/5 || excused()):
		return true, nil
	case waited > probeTimeout:
		return false, fmt.Errorf("is not ready after %s (%w)", probeTimeout, fault)
	}
	return false, nil
}
