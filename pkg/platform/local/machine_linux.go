package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

// machine is a runc bundle whose root is an overlay on the node image.
type machine struct {
	cluster cluster
	name    string
	dir     string
}

func (m machine) path(elem ...string) string {
	return filepath.Join(append([]string{m.dir}, elem...)...)
}

// runc returns a command that the terminal's Ctrl-C does not reach: stopped
// halfway, runc leaves a cgroup that it has no record of.
func (c cluster) runc(ctx context.Context, args ...string) *exec.Cmd {
	global := []string{"--root", c.path("runc")}
	if hostRunsSystemd() {
		global = append(global, "--systemd-cgroup")
	}
	cmd := exec.CommandContext(ctx, "runc", append(global, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, strings.TrimSpace(string(output)))
	}
	return nil
}

// state is empty for a machine that runc does not know.
func (m machine) state(ctx context.Context) (specs.State, error) {
	var state specs.State
	if !exists(m.cluster.path("runc", m.name, "state.json")) {
		return state, nil
	}
	output, err := m.cluster.runc(ctx, "state", m.name).Output()
	if err != nil {
		return state, fmt.Errorf("asking runc about %s: %w", m.name, err)
	}
	err = json.Unmarshal(output, &state)
	return state, err
}

// start boots the machine unless it is running, with whatever an earlier run left on its disk.
// prepare gets the mounted root.
func (m machine) start(ctx context.Context, spec *specs.Spec, n network, index int, prepare func(root string) error) error {
	if state, err := m.state(ctx); err != nil || state.Status == specs.StateRunning {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := m.stop(ctx); err != nil {
		return err
	}
	if err := m.mountRoot(); err != nil {
		return err
	}
	if err := prepare(m.path("rootfs")); err != nil {
		return err
	}
	if err := m.create(ctx, spec); err != nil {
		return err
	}
	state, err := m.state(ctx)
	if err != nil {
		return err
	}
	if err := n.attach(state.Pid, index); err != nil {
		return err
	}
	return run(m.cluster.runc(ctx, "start", m.name))
}

func (m machine) mountRoot() error {
	for _, name := range []string{"rootfs", "upper", "work", "containerd", "kubelet"} {
		if err := os.MkdirAll(m.path(name), 0o755); err != nil {
			return err
		}
	}
	if mounted, err := mountinfo.Mounted(m.path("rootfs")); err != nil || mounted {
		return err
	}
	// The machine's / takes this folder's mode, whatever the installer's umask.
	if err := os.Chmod(m.path("upper"), 0o755); err != nil {
		return err
	}
	// The image is named through a link, since the cache's path may hold a comma or a colon.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", m.cluster.path("image"), m.path("upper"), m.path("work"))
	if err := unix.Mount("overlay", m.path("rootfs"), "overlay", 0, options); err != nil {
		return fmt.Errorf("mounting an overlay on %s: %w", m.path("rootfs"), err)
	}
	return nil
}

func (m machine) create(ctx context.Context, spec *specs.Spec) error {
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
	create := m.cluster.runc(ctx, "create", "--bundle", m.dir, m.name)
	create.Stdout, create.Stderr = console, console
	if err := create.Run(); err != nil {
		return fmt.Errorf("runc create: %w: %s", err, m.console())
	}
	return nil
}

// console gives the last of what the machine printed before systemd took over.
func (m machine) console() string {
	text, _ := os.ReadFile(m.path("console.log"))
	return lastLines(strings.Split(strings.TrimSpace(string(text)), "\n"), 4)
}

// stop pulls the plug: a graceful halt would wait 90 seconds for the pods.
func (m machine) stop(ctx context.Context) error {
	if !exists(m.cluster.path("runc", m.name)) {
		return nil
	}
	return run(m.cluster.runc(context.WithoutCancel(ctx), "delete", "--force", m.name))
}

func (m machine) delete(ctx context.Context) error {
	if err := m.stop(ctx); err != nil {
		return err
	}
	// EINVAL: it is not mounted.
	if err := unix.Unmount(m.path("rootfs"), unix.MNT_DETACH); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("unmounting %s: %w", m.path("rootfs"), err)
	}
	return os.RemoveAll(m.dir)
}
