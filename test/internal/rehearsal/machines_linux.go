package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"

	"github.com/installer/installer/internal/container"
)

func (r *Rehearsal) setMachines(cloud Cloud) error {
	var errs []error
	for id, m := range r.booted {
		if !slices.ContainsFunc(cloud.Machines, func(m Machine) bool { return m.ID == id }) {
			r.t.Logf("Machine %s goes", m.Hostname)
			delete(r.booted, id)
			errs = append(errs, r.group.Machine(id).Delete(context.Background()))
		}
	}
	for _, m := range cloud.Machines {
		if _, booted := r.booted[m.ID]; !booted {
			r.t.Logf("Machine %s boots at %s", m.Hostname, m.Address)
			r.booted[m.ID] = m
			if err := r.boot(m); err != nil {
				errs = append(errs, fmt.Errorf("booting %s: %w", m.Hostname, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (r *Rehearsal) boot(m Machine) error {
	first := container.FirstBoot{Ignition: m.UserData, Hostname: m.Hostname, Address: m.Address, Resolvers: m.Resolvers}
	if len(first.Resolvers) == 0 {
		first.Resolvers = []netip.Addr{Resolver}
	}
	node := r.group.Machine(m.ID)
	spec := node.NodeSpec()
	spec.Hostname = cmp.Or(m.LeaseName, m.Hostname)
	return node.Start(context.Background(), spec,
		func(root string) error {
			err := errors.Join(first.Write(root), m.Metadata.install(root))
			if m.GuestAgent {
				return errors.Join(err, installGuestAgent(root))
			}
			return err
		},
		func(pid int) error { return connect(pid, m) },
	)
}

// install gives the machine a unit of the real one's name, which copies the file where the real one would ask the cloud.
func (m Metadata) install(root string) error {
	if m == (Metadata{}) {
		return nil
	}
	source := "/usr/share/metadata/" + path.Base(m.path)
	unit := fmt.Sprintf("[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=install -D -m 0644 %s %s\n", source, m.path)
	return errors.Join(
		container.WriteFile(root, source, []byte(m.content), 0o644),
		container.WriteFile(root, "/usr/lib/systemd/system/"+m.unit, []byte(unit), 0o644),
	)
}
