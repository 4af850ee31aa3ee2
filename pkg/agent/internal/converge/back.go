package converge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

func (n Node) goBack(ctx context.Context, r record) error {
	old, err := n.loadLayout(r.Current)
	if err != nil {
		return err
	}
	units := restarter{Node: n, checks: checks(old), lenient: true, resetKubelet: r.Undo.ResetKubelet}
	leaving := slices.DeleteFunc(slices.Clone(r.Undo.Stop), func(unit string) bool { return slices.Contains(r.Undo.Start, unit) })
	if err := units.stop(ctx, leaving, r.Undo.Start); err != nil {
		n.Log.Warn(err)
	}
	_ = onUnits(ctx, "reset-failed", leaving) // most have not failed
	if err := n.restore(r.Undo.Items); err != nil {
		return err
	}
	n.writeSysctls(r.Undo.Sysctls)
	trouble := n.takeEffect(ctx, r.Undo.Items)
	// A node API that kept crashing has taken its socket with it.
	n.tryCommand(ctx, command{"systemctl", "reset-failed", nodeAPISocket})
	n.tryCommand(ctx, command{"systemctl", "start", nodeAPISocket})
	trouble = errors.Join(trouble, units.start(ctx, r.Undo.Start))
	if next, err := n.loadLayout(r.Attempt.ID); err == nil {
		trouble = errors.Join(trouble, n.Store().Import(ctx, without(old, next)))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := n.wentBack(r.Undo.Cause, trouble); err != nil {
		return err
	}
	return n.tidy(ctx)
}

func (n Node) wentBack(cause string, trouble error) error {
	return n.update(func(r *record) error {
		if cause == "" {
			cause = "the node restarted while it applied revision " + r.Attempt.ID
			// A second time, the revision itself may be what restarts the node.
			if r.CutShort != r.Attempt.ID {
				r.Attempt.Interrupted, r.Serial, r.CutShort = true, r.SerialBefore, r.Attempt.ID
			}
		}
		r.Attempt.Failure = fmt.Sprintf("%s; the node went back to revision %s", cause, r.Current)
		if trouble != nil {
			r.Attempt.Failure += fmt.Sprintf(", where %v", trouble)
		}
		r.Attempt.Done, r.Undo = true, nil
		return nil
	})
}

// Recover runs early in a boot, before any unit of a revision. It restores the files of an attempt that did not end.
func (n Node) Recover(ctx context.Context) error {
	before, err := n.record()
	if err != nil {
		return err
	}
	restored, err := n.recoverFiles()
	if err != nil {
		return err
	}
	if restored != nil {
		// These may have read the other revision's files already, and waiting for a unit this early would hang the boot.
		n.writeSysctls(before.Undo.Sysctls)
		n.tryCommand(ctx, command{"systemctl", "try-restart", "--no-block", "systemd-sysctl.service", "systemd-modules-load.service", "systemd-networkd.service"})
		// The boot's jobs were chosen from the other revision's links.
		defer n.tryCommand(ctx, command{"systemctl", "start", "--no-block", "multi-user.target"})
	}
	restored = slices.DeleteFunc(restored, func(i item) bool { return !under(i.Path, unitDir) && !under(i.Path, "/opt") && !under(i.Path, "/home") })
	return errors.Join(n.takeEffect(ctx, restored), os.RemoveAll(n.path(previousDir)))
}

func (n Node) recoverFiles() ([]item, error) {
	r, err := n.record()
	if err != nil || !r.applying() {
		return nil, err
	}
	if r.Undo == nil {
		r.Undo = &undo{}
	}
	n.Log.Infof("Going back to revision %s", r.Current)
	if err := n.restore(r.Undo.Items); err != nil {
		return nil, err
	}
	if r.Undo.ResetKubelet {
		if err := n.removeAssignments(); err != nil {
			return nil, err
		}
	}
	return r.Undo.Items, n.wentBack(r.Undo.Cause, nil)
}
