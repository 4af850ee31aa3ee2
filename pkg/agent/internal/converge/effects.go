package converge

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

const sysctlDir = "/etc/sysctl.d"

// reloads make the operating system read a folder again. One whose program a system lacks is skipped.
var reloads = []struct {
	dir string
	command
	// optional is set where the service may be installed and not in use.
	optional bool
}{
	{"/etc/systemd", command{"systemctl", "daemon-reload"}, false},
	{"/etc/modules-load.d", command{"systemctl", "restart", "systemd-modules-load.service"}, false},
	{sysctlDir, command{"systemctl", "restart", "systemd-sysctl.service"}, false},
	{"/etc/tmpfiles.d", command{"systemd-tmpfiles", "--create"}, true},
	{"/etc/udev/rules.d", command{"udevadm", "control", "--reload"}, true},
	{"/etc/systemd/network", command{"networkctl", "reload"}, true},
	{"/etc/NetworkManager", command{"nmcli", "general", "reload"}, true},
}

// takeEffect tells the operating system of files that have changed.
func (n Node) takeEffect(ctx context.Context, changed []item) error {
	var errs []error
	relabel := command{"restorecon", "-i", "--"}
	for _, i := range changed {
		if relabel = append(relabel, i.Path); strings.HasSuffix(i.Path, "/"+keysFile) {
			errs = append(errs, publishKeys(ctx, i.Path))
		}
	}
	if changed != nil {
		n.tryCommand(ctx, relabel)
	}
	for _, reload := range reloads {
		switch {
		case !slices.ContainsFunc(changed, func(i item) bool { return under(i.Path, reload.dir) }):
		case reload.optional:
			n.tryCommand(ctx, reload.command)
		default:
			errs = append(errs, reload.run(ctx))
		}
	}
	return errors.Join(errs...)
}

func (n Node) tryCommand(ctx context.Context, c command) {
	if err := c.run(ctx); err != nil && !errors.Is(err, exec.ErrNotFound) {
		n.Log.Warn(err)
	}
}

// sysctls lists the files in /proc/sys that a revision sets.
func (l layout) sysctls() (names []string) {
	for _, name := range l.within(sysctlDir) {
		for line := range strings.Lines(l.text(name)) {
			key, _, assigns := strings.Cut(strings.TrimLeft(line, " \t-"), "=")
			if key = strings.TrimSpace(key); !assigns || strings.ContainsAny(key, "#;*") {
				continue
			}
			if at := strings.IndexAny(key, "./"); at >= 0 && key[at] == '.' {
				key = strings.NewReplacer(".", "/", "/", ".").Replace(key)
			}
			names = append(names, path.Join("/proc/sys", path.Clean("/"+key)))
		}
	}
	return names
}

func (n Node) readSysctls(names []string) map[string]string {
	values := map[string]string{}
	for _, name := range names {
		if value, err := os.ReadFile(n.path(name)); err == nil {
			values[name] = string(value)
		}
	}
	return values
}

// writeSysctls sets values again, which removing a file from sysctlDir does not.
func (n Node) writeSysctls(values map[string]string) {
	for name, value := range values {
		if n.readSysctls([]string{name})[name] == value {
			continue
		}
		if err := os.WriteFile(n.path(name), []byte(value), 0); err != nil {
			n.Log.Warn(err)
		}
	}
}
