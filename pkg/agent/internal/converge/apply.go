package converge

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// Run carries out the attempt that Order has recorded. If an earlier process was cut short in it, Run goes back.
func (n Node) Run(ctx context.Context) error {
	r, err := n.record()
	if err != nil || !r.applying() {
		return err
	}
	if r.Undo == nil {
		n.Log.Infof("Applying revision %s", r.Attempt.ID)
		failure := n.apply(ctx, r)
		if failure == nil {
			n.Log.Infof("Revision %s is in place", r.Attempt.ID)
			return n.tidy(ctx)
		} else if ctx.Err() != nil {
			return failure // the machine is shutting down, and Recover goes back at its next boot
		}
		n.Log.Errorf("Going back to revision %s: %v", r.Current, failure)
		err := n.update(func(latest *record) error {
			if latest.Undo == nil {
				latest.Undo = &undo{}
			}
			latest.Undo.Cause = failure.Error()
			r = *latest
			return nil
		})
		if err != nil {
			// With a full disk the cause cannot be recorded, but the files must still go back.
			if r, err = n.record(); err != nil || r.Undo == nil {
				return errors.Join(failure, err)
			}
			r.Undo.Cause = failure.Error()
		}
	}
	return n.goBack(ctx, r)
}

func (n Node) apply(ctx context.Context, r record) error {
	next, err := n.load(r.Attempt.ID)
	if err != nil {
		return err
	}
	d, err := n.newDiff(r, next)
	if err != nil {
		return err
	}
	since := time.Now()
	units := restarter{Node: n, checks: checks(d.to)}
	units.newAgent = d.replacesAgent()
	_, units.resetKubelet = n.drainReason(d.from, d.to)
	if units.before, err = takeSurvey(ctx, checks(d.from), slices.Concat(d.from.units(), d.to.units())...); err != nil {
		return err
	}
	if units.before.faults[containerdUnit] == nil { // otherwise the agent imports them later
		if err := n.Store().Import(ctx, without(d.to, d.from)); err != nil {
			return err
		}
	}
	if commands := accountCommands(d.from, d.to, lookUp); commands != nil {
		if err := n.protect(accountFiles); err != nil {
			return err
		}
		for _, c := range commands {
			if err := c.run(ctx); err != nil {
				return err
			}
		}
	}
	if r.Attempt.ID == r.Adopted && units.before.faults[containerdUnit] == nil {
		if err := removePods(ctx); err != nil {
			return err
		}
	}
	edits, err := d.write()
	if err != nil {
		return err
	}

	// Only now is it certain which units have started with the old files.
	stop, start, err := d.unitWork(ctx, edits)
	if err != nil {
		return err
	}
	units.resetKubelet = units.resetKubelet && slices.Contains(start, kubeletUnit)
	touched, sysctls := slices.Concat(stop, start), n.readSysctls(slices.Concat(d.from.sysctls(), d.to.sysctls()))
	running, err := show(ctx, append(touched, nodeAPIUnit)...)
	if err != nil {
		return err
	}
	err = n.update(func(r *record) error {
		r.Undo.Stop, r.Undo.ResetKubelet, r.Undo.Sysctls = touched, units.resetKubelet, sysctls
		r.Undo.Start = slices.DeleteFunc(slices.Clone(touched), func(unit string) bool { return !running[unit].started() && unit != nodeAPIUnit })
		return nil
	})
	if err != nil {
		return err
	}
	// The API server reaches etcd through the balancer.
	if slices.Contains(stop, balancerUnit) && slices.Contains(start, apiServerUnit) {
		if err := systemctl(ctx, "stop", apiServerUnit); err != nil {
			return err
		}
	}
	// A unit that goes is stopped while systemd still knows how.
	if err := onUnits(ctx, "stop", stop); err != nil {
		return err
	}
	originalSysctls := d.takeBackSysctls(r.Sysctls, sysctls)
	if err := n.takeEffect(ctx, edits); err != nil {
		return err
	}
	if err := units.stop(ctx, nil, start); err != nil {
		return err
	}
	if err := units.start(ctx, start); err != nil {
		return err
	}
	if err := units.awaitOthers(ctx, touched, since); err != nil {
		return err
	}
	if !slices.Equal(d.from.agent.ExtraSANs, d.to.agent.ExtraSANs) && d.to.agent.Pool == api.MasterPool && units.before.faults[apiServerUnit] == nil {
		// The API server reads the file again within a minute, even if it misses the event.
		wait, cancel := context.WithTimeout(ctx, 90*time.Second)
		defer cancel()
		if err := loop.Until(wait, n.Log, "Waiting for the API server's new certificate", servesLatestCertificate); err != nil && !units.checks[apiServerUnit].excused(ctx) {
			return err
		}
	}
	return n.commit(d.originals, originalSysctls, without(d.from, d.to))
}

// removePods comes before the operating system's containerd takes over again, which cannot talk to the release's shims.
func removePods(ctx context.Context) error {
	if err := systemctl(ctx, "stop", kubeletUnit); err != nil {
		return err
	}
	if err := (command{api.BinDir + "/crictl", "--timeout=2m", "rmp", "--all", "--force"}).run(ctx); err != nil {
		return errors.Join(err, systemctl(ctx, "start", kubeletUnit))
	}
	return nil
}

// write records how to undo the edits, and then makes them.
func (d *diff) write() ([]item, error) {
	d.strict = true
	edits, err := d.files()
	if err != nil {
		return nil, err
	}
	for _, original := range d.originals {
		if err := d.save(original); err != nil {
			return nil, err
		}
	}
	var paths []string
	for _, i := range edits {
		paths = append(paths, i.Path)
	}
	if err := d.protect(paths); err != nil {
		return nil, err
	}
	for _, i := range edits {
		if err := d.Node.write(i); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// takeBackSysctls restores the settings that only the old revision made, and returns the originals of the new one's.
func (d *diff) takeBackSysctls(originals, now map[string]string) map[string]string {
	kept, leaving := map[string]string{}, maps.Clone(originals)
	for _, name := range d.to.sysctls() {
		if original, known := originals[name]; known {
			kept[name] = original
		} else if value, exists := now[name]; exists && !slices.Contains(d.from.sysctls(), name) {
			kept[name] = value
		}
		delete(leaving, name)
	}
	d.writeSysctls(leaving)
	return kept
}

func (n Node) commit(originals map[string]item, sysctls map[string]string, replaced []api.Component) error {
	return n.update(func(r *record) error {
		for _, c := range replaced {
			if r.Replaced == nil {
				r.Replaced = map[string]api.Component{}
			}
			r.Replaced[c.Name] = c
		}
		r.Previous, r.Current, r.Originals, r.Sysctls = r.Current, r.Attempt.ID, originals, sysctls
		// One that was staged earlier has failed or was given up, and may hold old secrets.
		r.Staged, r.CutShort = r.Staged[slices.Index(r.Staged, r.Current)+1:], ""
		r.Attempt.Done, r.Undo = true, nil
		return nil
	})
}

// tidy removes what the attempt needed, unless the next has begun. A failure here costs only space.
func (n Node) tidy(ctx context.Context) error {
	return n.update(func(r *record) error {
		if r.applying() {
			return nil
		}
		err := errors.Join(os.RemoveAll(n.path(previousDir)), n.collect(ctx, *r))
		if r.Current != r.Adopted {
			err = errors.Join(err, n.endAdoption(ctx))
		}
		if err != nil {
			n.Log.Warnf("Removing what is no longer needed: %v", err)
		}
		return nil
	})
}
