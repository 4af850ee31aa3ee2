package libvirt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/installer/installer/internal/diskimage"
	"github.com/installer/installer/internal/osimage"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// Disk space in GiB that an install takes. Overlays are thin, and grow later up to their size.
const (
	imageSpace = 2
	guestSpace = 2
)

// Check implements platform.Provisioner. It counts only what is still to be made, so that a resumed install passes.
func (p *Platform) Check(ctx context.Context, cluster platform.Cluster) error {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return err
	}
	return errors.Join(l.checkImage(ctx), l.daemon.Do(ctx, func(c daemon.Conn) error {
		domains, err := c.Domains()
		if err != nil {
			return err
		}
		existing := map[string]daemon.Domain{}
		for _, d := range domains {
			existing[d.Handle.Name] = d
		}
		return errors.Join(l.checkNames(c, existing), l.checkNetwork(c), l.checkMemory(c, existing), p.checkDisk(c, l, existing))
	}))
}

func (l *layout) checkImage(ctx context.Context) error {
	switch {
	case l.hasImage:
		return nil
	case l.OSImage == "":
		return diskimage.Check()
	}
	return overrideError(errors.Join(osimage.CheckFlatcar(l.OSImage), osimage.Check(ctx, l.OSImage, l.Dir)))
}

func overrideError(err error) error {
	if err != nil {
		return fmt.Errorf("OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE: %w", err)
	}
	return nil
}

func (l *layout) checkNames(c daemon.Conn, domains map[string]daemon.Domain) error {
	var errs []error
	for _, g := range l.guests() {
		if d, ok := domains[g.Name]; ok && d.Mark.InfraID != l.Metadata.InfraID {
			errs = append(errs, daemon.NotOurs("domain", g.Name))
		}
	}
	if pool, err := c.Pool(l.Metadata.InfraID); err == nil && !pool.Marked() {
		errs = append(errs, daemon.NotOurs("pool", pool.Handle.Name))
	} else if !daemon.Gone(err) {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// checkNetwork counts stopped networks too, which could not start again beside ours.
func (l *layout) checkNetwork(c daemon.Conn) error {
	networks, err := c.Networks()
	if err != nil {
		return err
	}
	var (
		errs    []error
		bridges []string
	)
	for _, n := range networks {
		var bridge string
		if n.Bridge != nil {
			bridge = n.Bridge.Name
		}
		bridges = append(bridges, bridge)
		switch {
		case n.Mark.InfraID == l.Metadata.InfraID:
		case n.Name == l.Metadata.InfraID:
			errs = append(errs, daemon.NotOurs("network", n.Name))
		default:
			errs = append(errs, l.checkClash("libvirt's network "+n.Name, bridge, n.Prefixes()))
		}
	}
	if !l.daemon.Local() {
		return errors.Join(errs...)
	}
	links, err := net.Interfaces()
	for _, link := range links {
		if !slices.Contains(bridges, link.Name) {
			errs = append(errs, l.checkClash("this host's interface "+link.Name, link.Name, prefixesOf(link)))
		}
	}
	return errors.Join(append(errs, err)...)
}

func (l *layout) checkClash(other, link string, prefixes []netip.Prefix) error {
	var errs []error
	if n := slices.IndexFunc(prefixes, l.network.Overlaps); n >= 0 {
		errs = append(errs, fmt.Errorf("the machine network %s overlaps %s of %s; set networking.machineNetwork to a free range", l.network, prefixes[n], other))
	}
	if link != "" && link == l.Config.Platform.Libvirt.Network.Interface {
		errs = append(errs, fmt.Errorf("%s has taken the name %s; change or remove platform.libvirt.network.if", other, link))
	}
	return errors.Join(errs...)
}

func prefixesOf(link net.Interface) []netip.Prefix {
	var prefixes []netip.Prefix
	addresses, _ := link.Addrs() // a link that has gone has none
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			prefixes = append(prefixes, prefix.Masked())
		}
	}
	return prefixes
}

func (l *layout) checkMemory(c daemon.Conn, domains map[string]daemon.Domain) error {
	needed := 0
	for _, g := range l.guests() {
		if !domains[g.Name].Active {
			needed += g.MemoryMiB
		}
	}
	available, err := c.AvailableMiB()
	if err == nil && available < needed {
		return fmt.Errorf("too little memory: libvirt's host has %d MiB available and the machines need %d MiB; lower memoryMiB, or ask for fewer machines", available, needed)
	}
	return err
}

func (p *Platform) checkDisk(c daemon.Conn, l *layout, domains map[string]daemon.Domain) error {
	var needed uint64
	if !l.hasImage {
		needed = imageSpace
	}
	for _, g := range l.guests() {
		if _, ok := domains[g.Name]; !ok {
			needed += guestSpace
		}
	}
	free, known, err := c.FreeBytes()
	if err == nil && !known && l.daemon.Local() {
		free, known = freeBytesAt(daemon.ImagesFolder)
	}
	switch {
	case err != nil:
		return err
	case !known:
		p.log.Warnf("The machines need %d GiB in %s, and libvirt has no pool there by which to tell what is free", needed, daemon.ImagesFolder)
	case free>>30 < needed:
		return fmt.Errorf("too little disk: %s has %d GiB free and %d GiB are needed; free some space, or ask for fewer machines", daemon.ImagesFolder, free>>30, needed)
	}
	return nil
}

func freeBytesAt(path string) (free uint64, known bool) {
	var stat unix.Statfs_t
	err := unix.Statfs(path, &stat)
	if errors.Is(err, os.ErrNotExist) {
		return freeBytesAt(filepath.Dir(path))
	}
	return stat.Bavail * uint64(stat.Bsize), err == nil
}
