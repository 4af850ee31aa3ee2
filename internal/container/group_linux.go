package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/inventory"
)

// Group is a folder with machines that share an image. Later releases destroy by the names in it.
type Group string

func (g Group) path(elem ...string) string {
	return filepath.Join(append([]string{string(g)}, elem...)...)
}

// Layer is the layer of the machines that were given no other.
func (g Group) Layer() string { return g.path("layer") }

// HasImage tells whether Prepare has no image to build.
func (g Group) HasImage() bool { return exists(g.path("image", "etc")) }

// Prepare readies the host and the folder for machines. A group keeps the image that it was made from.
func (g Group) Prepare(ctx context.Context, log logrus.FieldLogger) error {
	if NeedsModule() {
		if err := loadModule(ctx); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(string(g), 0o700); err != nil {
		return err
	}
	if g.HasImage() {
		if !inventory.Matches(g.path("image")) {
			log.Warn("The node image that this cluster runs from is damaged; if its machines fail, destroy it and create it again")
		}
		return nil
	}
	image, err := NodeImage.Build(ctx, log)
	if err != nil {
		return err
	}
	return renameio.Symlink(image, g.path("image"))
}

const bridgeSettings = "/proc/sys/net/bridge"

// NeedsModule tells whether Prepare will run modprobe. Machines cannot load
// modules, and br_netfilter is the one that the kernel does not load on demand.
func NeedsModule() bool { return !exists(bridgeSettings) }

// loadModule leaves the host's own bridges unfiltered, as they were: behind a
// firewall that drops what is forwarded, their guests would be cut off.
func loadModule(ctx context.Context) error {
	err := run(exec.CommandContext(ctx, "modprobe", "br_netfilter"))
	if err != nil {
		return err
	}
	for _, family := range []string{"ip", "ip6", "arp"} {
		err = errors.Join(err, os.WriteFile(bridgeSettings+"/bridge-nf-call-"+family+"tables", []byte("0"), 0))
	}
	return err
}

// Machine names a machine, which need not exist.
func (g Group) Machine(name string) Machine { return Machine{Name: name, group: g} }

// Machines lists those that exist, even in part.
func (g Group) Machines() ([]Machine, error) {
	entries, err := os.ReadDir(g.path("machines"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var machines []Machine
	for _, entry := range entries {
		machines = append(machines, g.Machine(entry.Name()))
	}
	return machines, err
}

// runc returns a command that the terminal's Ctrl-C does not reach: stopped
// halfway, runc leaves a cgroup that it has no record of.
func (g Group) runc(ctx context.Context, args ...string) *exec.Cmd {
	global := []string{"--root", g.path("runc")}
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
