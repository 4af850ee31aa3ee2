package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

// Machine is a runc bundle whose root is an overlay on its group's image.
type Machine struct {
	// Name is also the host name, and must be unique on this host.
	Name  string
	group Group
}

// Dir is the first thing that a machine gets and the last that it loses.
func (m Machine) Dir() string { return m.group.path("machines", m.Name) }

// Group is the one that the machine belongs to.
func (m Machine) Group() Group { return m.group }

// Root is where the machine's file system is mounted while it runs.
func (m Machine) Root() string { return m.path("rootfs") }

func (m Machine) path(elem ...string) string {
	return filepath.Join(append([]string{m.Dir()}, elem...)...)
}

// Start boots the machine unless it is running, with whatever an earlier run left on its disk.
// prepare gets the mounted root, and connect the ID of a process in the new network namespace.
func (m Machine) Start(ctx context.Context, spec *specs.Spec, prepare func(root string) error, connect func(pid int) error) error {
	if err := os.MkdirAll(m.Dir(), 0o755); err != nil {
		return err
	}
	hold, err := m.hold()
	if err != nil {
		return err
	}
	defer hold.Close()
	return m.boot(ctx, hold, spec, prepare, connect)
}

// Resume is Start for a machine that has a disk. It leaves alone one that has none, or was deleted meanwhile.
func (m Machine) Resume(ctx context.Context, spec *specs.Spec, prepare func(root string) error, connect func(pid int) error) error {
	return m.ifExists(func(hold *os.File) error {
		if !m.HasDisk() {
			return nil
		}
		return m.boot(ctx, hold, spec, prepare, connect)
	})
}

func (m Machine) boot(ctx context.Context, hold *os.File, spec *specs.Spec, prepare func(root string) error, connect func(pid int) error) error {
	if state, err := m.state(ctx); err != nil || state.Status == specs.StateRunning {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := m.stop(ctx, hold); err != nil {
		return err
	}
	if err := m.mountRoot(); err != nil {
		return err
	}
	if err := prepare(m.path("rootfs")); err != nil {
		return err
	}
	if err := m.create(ctx, spec, hold); err != nil {
		return err
	}
	state, err := m.state(ctx)
	if err != nil {
		return err
	}
	if err := connect(state.Pid); err != nil {
		return err
	}
	return run(m.change(ctx, hold, "start", m.Name))
}

// hold locks the machine until the file is closed. A runc that outlives a killed installer has the lock too, so the next one waits for it.
func (m Machine) hold() (*os.File, error) {
	dir, err := os.Open(m.Dir())
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// change prepares a run of runc that shares the hold. The machine does not inherit it.
func (m Machine) change(ctx context.Context, hold *os.File, args ...string) *exec.Cmd {
	cmd := m.group.runc(context.WithoutCancel(ctx), args...)
	cmd.ExtraFiles = []*os.File{hold}
	return cmd
}

func (m Machine) create(ctx context.Context, spec *specs.Spec, hold *os.File) error {
	text, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(m.path("config.json"), text, 0o600); err != nil {
		return err
	}
	// The machine keeps runc's output for life, so it must be a file and no pipe of ours.
	console, err := os.OpenFile(m.path("console.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer console.Close()
	create := m.change(ctx, hold, "create", "--bundle", m.Dir(), m.Name)
	create.Stdout, create.Stderr = console, console
	if err := create.Run(); err != nil {
		return fmt.Errorf("runc create: %w: %s", err, m.Console())
	}
	return nil
}

// Console gives the last of what the machine printed before systemd took over.
func (m Machine) Console() string {
	text, _ := os.ReadFile(m.path("console.log"))
	return lastLines(strings.Split(strings.TrimSpace(string(text)), "\n"), 4)
}

// Command prepares a run of a program on the machine.
func (m Machine) Command(ctx context.Context, args ...string) *exec.Cmd {
	return m.group.runc(ctx, append([]string{"exec", m.Name}, args...)...)
}

// TerminalCommand is Command for a user at a terminal.
func (m Machine) TerminalCommand(ctx context.Context, args ...string) *exec.Cmd {
	return m.group.runc(ctx, append([]string{"exec", "--tty", "--env", "TERM=xterm", m.Name}, args...)...)
}

// PowerOff kills the machine, and keeps its disk.
func (m Machine) PowerOff(ctx context.Context) error {
	return m.ifExists(func(hold *os.File) error { return m.stop(ctx, hold) })
}

// ifExists calls change under the machine's lock, unless the machine is gone.
func (m Machine) ifExists(change func(hold *os.File) error) error {
	hold, err := m.hold()
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer hold.Close()
	return change(hold)
}

// stop kills the machine: a graceful halt would wait 90 seconds for the pods.
func (m Machine) stop(ctx context.Context, hold *os.File) error {
	if !exists(m.group.path("runc", m.Name)) {
		return nil
	}
	return run(m.change(ctx, hold, "delete", "--force", m.Name))
}

// Delete removes the machine and its disk.
func (m Machine) Delete(ctx context.Context) error {
	return m.ifExists(func(hold *os.File) error { return m.delete(ctx, hold) })
}

func (m Machine) delete(ctx context.Context, hold *os.File) error {
	if err := m.stop(ctx, hold); err != nil {
		return err
	}
	if err := m.unmountRoot(); err != nil {
		return err
	}
	// The disk goes in one step, so that a machine whose deletion was cut short never boots from half of it.
	if err := errors.Join(os.RemoveAll(m.path("deleted")), os.Rename(m.path("upper"), m.path("deleted"))); err != nil && m.HasDisk() && !errors.Is(err, unix.ENOSPC) {
		return err
	}
	return os.RemoveAll(m.Dir())
}
