package converge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/components"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

const (
	// previousDir exists during an attempt. It has the agent that began it, which is also the one that goes back.
	previousDir   = "/opt/cluster/previous"
	previousAgent = previousDir + "/bin/" + api.AgentComponent
	// mostStaged leaves room for a worker that takes the published revision while the installer stages another.
	mostStaged = 2
)

// Stage stores a revision and its remote sources. It tries download, if set, for the components that the node lacks.
func (n Node) Stage(ctx context.Context, next revision.Revision, download components.Download) (revision.Staged, error) {
	var d *diff
	err := n.update(func(r *record) (err error) {
		if r.Current == next.ID() {
			return nil
		}
		if d, err = n.newDiff(*r, next); err != nil {
			return err
		}
		if fields := d.newMachine(); fields != nil {
			return fmt.Errorf("%s cannot change in place; the machine must be replaced", strings.Join(fields, " and "))
		}
		r.Staged = append(slices.DeleteFunc(r.Staged, func(id string) bool { return id == next.ID() }), next.ID())
		r.Staged = r.Staged[max(0, len(r.Staged)-mostStaged):]
		return n.writeState(revisionFile(next.ID()), next)
	})
	if err != nil || d == nil {
		return revision.Staged{}, err
	}
	if err := d.fetchSources(ctx); err != nil {
		return revision.Staged{}, err
	}
	var staged revision.Staged
	store := n.Store()
	store.Download = download
	for _, c := range store.Missing(revision.Components(d.to.agent)) {
		if download != nil {
			if err = store.Fetch(ctx, c); err == nil {
				continue
			}
			n.Log.Infof("Fetching %s: %v", c.Name, err)
		}
		staged.Missing = append(staged.Missing, c.Name)
	}
	return staged, nil
}

func (d *diff) fetchSources(ctx context.Context) error {
	for name, e := range d.to.entries {
		for _, resource := range e.sources() {
			if d.unchanged(name) {
				break
			}
			if err := d.fetch(ctx, d.to.config.Ignition, resource); err != nil {
				return fmt.Errorf("fetching the source of %s: %w", name, err)
			}
		}
	}
	// What a first boot appended must be known in order to be cut out.
	for name, e := range d.from.entries {
		for _, resource := range e.appends {
			if d.unchanged(name) {
				break
			}
			if err := d.fetch(ctx, d.from.config.Ignition, resource); err != nil {
				d.Log.Warnf("What was appended to %s stays: %v", name, err)
			}
		}
	}
	return nil
}

// Receive stores a component of a staged revision.
func (n Node) Receive(digest string, content io.Reader) error {
	r, err := n.record()
	if err != nil {
		return err
	}
	for _, id := range r.Staged {
		l, err := n.loadLayout(id)
		if err != nil {
			return err
		}
		for _, c := range revision.Components(l.agent) {
			if c.SHA256 == digest {
				return n.Store().Put(c, content)
			}
		}
	}
	return errors.New("no staged revision has this component")
}

// Order starts an attempt at a staged revision, in a unit of its own. While another is under way, it returns that one.
func (n Node) Order(ctx context.Context, order revision.Order) (revision.Attempt, error) {
	return n.orderIf(ctx, order, func(record) bool { return true })
}

func (n Node) orderIf(ctx context.Context, order revision.Order, wanted func(record) bool) (attempt revision.Attempt, err error) {
	err = n.update(func(r *record) error {
		switch {
		case r.applying() && r.Attempt.ID == order.ID:
			r.Attempt.Serial, r.Serial = order.Serial, order.Serial
		case r.applying() || !wanted(*r):
		default:
			if order.ID != r.Current {
				if err := n.prepare(ctx, *r, order.ID); err != nil {
					return err
				}
			}
			r.SerialBefore, r.Serial = r.Serial, order.Serial
			r.Attempt = revision.Attempt{Order: order, Number: r.Attempt.Number + 1, Done: order.ID == r.Current}
		}
		attempt = r.Attempt
		return nil
	})
	if err != nil || attempt.Done || attempt.Number == 0 {
		return attempt, err
	}
	return attempt, launch(ctx, attempt)
}

// prepare checks that a revision is completely staged, and puts the running agent where the attempt and a boot find it.
func (n Node) prepare(ctx context.Context, r record, id string) error {
	next, err := n.load(id)
	if err != nil {
		return err
	}
	d, err := n.newDiff(r, next)
	if err != nil {
		return err
	}
	if lacking := n.Store().Missing(revision.Components(d.to.agent)); len(lacking) > 0 {
		return fmt.Errorf("revision %s is staged without %s", id, lacking[0].Name)
	}
	if id == r.Adopted {
		if err := n.runNodeAPIFromCopy(ctx); err != nil {
			return err
		}
	}
	agent := newItem(previousAgent, file, 0o755)
	agent.open = fromFile("/proc/self/exe")
	if !d.replacesAgent() {
		agent.Kind, agent.Target = symlink, api.BinDir+"/"+api.AgentComponent
		if _, err := os.Stat(adoptedAgent); err == nil {
			agent.Target = adoptedAgent
		}
	}
	return n.installProgram(ctx, agent)
}

// launch starts the unit of an attempt, unless it runs.
func launch(ctx context.Context, attempt revision.Attempt) error {
	ctx = context.WithoutCancel(ctx)
	unit := fmt.Sprintf("cluster-converge-%d.service", attempt.Number)
	running := func() bool {
		states, err := show(ctx, unit)
		return err == nil && (states[unit].started() || states[unit].queued)
	}
	if running() {
		return nil
	}
	err := command{
		"systemd-run", "--quiet", "--collect", "--unit=" + unit, "--description=Apply revision " + attempt.ID,
		"--property=Restart=on-failure", "--property=RestartSec=2", "--property=StartLimitIntervalSec=0", previousAgent, "converge",
	}.run(ctx)
	if err != nil && running() {
		return nil
	}
	return err
}

// Await returns an attempt when it has ended, or as it is when ctx ends.
func (n Node) Await(ctx context.Context, number int64) (revision.Attempt, error) {
	for first := true; ; first = false {
		r, err := n.record()
		switch {
		case err != nil:
			return revision.Attempt{}, err
		case r.Attempt.Number != number:
			// Its outcome is lost, so the caller orders again.
			return revision.Attempt{Number: number, Done: true}, nil
		case r.Attempt.Done:
			return r.Attempt, nil
		case first:
			// The process that recorded the attempt may have ended before it started the unit.
			if err := launch(ctx, r.Attempt); err != nil {
				n.Log.Warn(err)
			}
		}
		if !loop.Sleep(ctx, 50*time.Millisecond) {
			return r.Attempt, nil
		}
	}
}

// Busy reports whether an attempt is under way.
func (n Node) Busy() bool {
	r, err := n.record()
	return err == nil && r.applying()
}
