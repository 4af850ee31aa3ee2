package netboot

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/diskimage"
	"github.com/installer/installer/internal/osimage"
)

// System is an operating system that boots from the network and installs itself.
type System struct {
	kind kind
	// Paths on this host. The image is what the disk is made from.
	kernel, initramfs, image string
}

// kind is what sets one system's network boot apart.
type kind struct {
	name string
	// args is the kernel's command line. {host} stands for the machine's URL on the server.
	args string
	// writer is the script that writes the disk.
	writer string
	// ignition is set where the live system takes the installer as an Ignition config, and not as a second initramfs.
	ignition bool
}

const consoles = "console=tty0 console=ttyS0,115200"

var (
	nodeImage = kind{name: "the node image", writer: "write-node.sh", args: "rd.systemd.unit=" + initramfsTarget + " no_timer_check quiet " + consoles}
	flatcar   = kind{name: "Flatcar", writer: "write-flatcar.sh", ignition: true,
		args: "flatcar.first_boot=1 ignition.config.url={host}/installer " + consoles}
	fedoraCoreOS = kind{name: "Fedora CoreOS", writer: "write-fcos.sh", ignition: true,
		args: "ignition.firstboot ignition.platform.id=metal ignition.config.url={host}/installer coreos.live.rootfs_url={host}/files/image " + consoles}
)

// published lists how the names of each system's three files end.
var published = []struct {
	kind                     kind
	kernel, initramfs, image string
}{
	{flatcar, "_pxe.vmlinuz", "_pxe_image.cpio.gz", "_image.bin.bz2"},
	{fedoraCoreOS, "-live-kernel.x86_64", "-live-initramfs.x86_64.img", "-live-rootfs.x86_64.img"},
	{fedoraCoreOS, "-live-kernel-x86_64", "-live-initramfs.x86_64.img", "-live-rootfs.x86_64.img"},
	{nodeImage, "/vmlinuz", "/initramfs.img", "/disk.raw.zst"},
}

// FindSystem returns the node image, or the system that override names. It builds or fetches what the cache lacks.
func FindSystem(ctx context.Context, log logrus.FieldLogger, override string) (System, error) {
	if override == "" {
		files, err := diskimage.Build(ctx, log)
		return System{nodeImage, files.Kernel, files.Initramfs, files.Compressed}, err
	}
	if err := osimage.CheckFlatcar(override); err != nil {
		return System{}, fmt.Errorf("OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE: %w", err)
	}
	system, err := parseOverride(override)
	if err != nil {
		return System{}, err
	}
	for _, file := range []struct {
		what   string
		source *string
	}{{"kernel", &system.kernel}, {"initramfs", &system.initramfs}, {"image", &system.image}} {
		if *file.source, err = osimage.FetchVerbatim(ctx, log, *file.source, "."); err != nil {
			return System{}, fmt.Errorf("the %s of %s: %w", file.what, system.kind.name, err)
		}
	}
	return system, nil
}

var errOverride = errors.New("for a network boot, OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE names a kernel and not a disk: " +
	"flatcar_production_pxe.vmlinuz, fedora-coreos-<version>-live-kernel.x86_64 or the node image's vmlinuz. " +
	"Its initramfs and image lie beside it, or follow it after commas")

// parseOverride returns a system whose files are still sources.
func parseOverride(override string) (System, error) {
	sources := strings.Split(override, ",")
	if len(sources) != 3 {
		sources = []string{override}
	}
	kernel, rename := locate(sources[0])
	for _, p := range published {
		stem, ok := strings.CutSuffix(kernel, p.kernel)
		switch {
		case ok && len(sources) == 3:
			return System{p.kind, sources[0], sources[1], sources[2]}, nil
		case ok:
			return System{p.kind, sources[0], rename(stem + p.initramfs), rename(stem + p.image)}, nil
		}
	}
	return System{}, errOverride
}

// locate returns the path in a source, and a function that gives the source of another path there.
func locate(source string) (string, func(string) string) {
	address, err := url.Parse(source)
	if err != nil || !strings.Contains(source, "://") {
		return path.Dir(source) + "/" + path.Base(source), path.Clean
	}
	return address.Path, func(other string) string {
		// The digest is the kernel's alone.
		sibling, query := *address, address.Query()
		query.Del("sha256")
		sibling.Path, sibling.RawPath, sibling.RawQuery = other, "", query.Encode()
		return sibling.String()
	}
}
