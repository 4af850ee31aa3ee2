package container

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/opencontainers/runtime-spec/specs-go"
)

// FirstBoot is what DHCP and a metadata service would give a real machine.
type FirstBoot struct {
	Ignition  []byte
	Hostname  string
	Address   netip.Addr
	Resolvers []netip.Addr
}

// Write puts it where the node image looks for it.
func (b FirstBoot) Write(root string) error {
	var resolvers []byte
	for _, address := range b.Resolvers {
		resolvers = fmt.Appendf(resolvers, "nameserver %s\n", address)
	}
	return errors.Join(
		WriteFile(root, "/etc/ignition/config.ign", b.Ignition, 0o600),
		WriteFile(root, "/etc/resolv.conf", resolvers, 0o644),
		WriteFile(root, "/etc/hosts", fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", b.Address, b.Hostname), 0o644),
	)
}

// WriteFile writes a file in a machine's root, where a link must not lead out to the host.
func WriteFile(dir, path string, content []byte, mode os.FileMode) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	path = "." + path
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := root.WriteFile(path, content, mode); err != nil {
		return err
	}
	return root.Chmod(path, mode)
}

// ReplaceFile is WriteFile in one step: a reader sees the old content or the new.
func ReplaceFile(dir, path string, content []byte, mode os.FileMode) error {
	if err := WriteFile(dir, path+".new", content, mode); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Rename("."+path+".new", "."+path)
}

// Configured tells whether Ignition has finished, as the node image's boot script records.
func (m Machine) Configured() bool { return exists(m.path("upper", "etc/ignition/done")) }

// WaitForIgnition fails if the machine stops before it is configured.
func (m Machine) WaitForIgnition(ctx context.Context) error {
	for !m.Configured() {
		state, err := m.state(ctx)
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("%w while Ignition was still at work on %s:\n%s", context.Cause(ctx), m.Name, m.Console())
		case err != nil:
			return err
		case state.Status != specs.StateRunning:
			return fmt.Errorf("%s stopped before Ignition had configured it:\n%s", m.Name, m.Console())
		}
		time.Sleep(250 * time.Millisecond)
	}
	return nil
}
