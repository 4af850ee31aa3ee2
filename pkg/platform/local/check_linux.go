package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

// Disk space in MiB, with a margin over what was measured on an idle cluster.
const (
	masterSpace = 650
	workerSpace = 250
	// sharedSpace is for the bootstrap machine and the unpacked release.
	sharedSpace = 900
	imageSpace  = 800
)

// Check implements platform.Provisioner.
func (*Platform) Check(_ context.Context, spec platform.Cluster) error {
	if runtime.GOARCH != "amd64" {
		return errors.New("platform local runs amd64 nodes, and so needs an amd64 host")
	}
	c, err := openCluster(spec.Metadata)
	if err != nil {
		return err
	}
	tools, space := []string{"runc", "iptables"}, spaceNeeded(c, spec)
	var imageErr error
	if !c.group().HasImage() {
		image, err := container.NodeImage.Path()
		if err != nil {
			return err
		}
		if !exists(image) {
			tools, imageErr = append(tools, "mmdebstrap"), checkSpace(image, imageSpace)
		}
	}
	if container.NeedsModule() {
		tools = append(tools, "modprobe")
	}
	if slices.ContainsFunc(spec.Machines, func(m api.Machine) bool { return m.Name == c.gateway().Name }) {
		return fmt.Errorf("a Machine is called %s, which is the gateway's name; choose another", c.gateway().Name)
	}
	hostErr := checkTools(tools)
	if hostErr == nil {
		hostErr = c.checkPorts(shared(spec).Ports)
	}
	_, foldersErr := hostFolders(spec)
	return errors.Join(
		hostErr,
		foldersErr,
		checkSpace(c.dir, space),
		imageErr,
		checkCacheSpace(c),
		checkFileSystem(c.dir),
		checkNetwork(c, spec.Site.MachineNetwork[0], len(spec.Machines)),
	)
}

func checkTools(tools []string) error {
	var missing []string
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			missing = append(missing, tool)
		}
	}
	if len(missing) > 0 {
		packages := strings.ReplaceAll(strings.Join(missing, " "), "modprobe", "kmod")
		return fmt.Errorf("platform local needs %s on PATH; on Debian: apt-get install %s", strings.Join(missing, " and "), packages)
	}
	return nil
}

// spaceNeeded counts only what does not exist yet, so that a resumed install passes.
func spaceNeeded(c cluster, spec platform.Cluster) (mib uint64) {
	for _, m := range spec.Machines {
		switch {
		case exists(c.machine(m.Name).Dir()):
		case m.Pool == api.MasterPool:
			mib += masterSpace
		default:
			mib += workerSpace
		}
	}
	hasLayer := len(c.layers()) > 0
	if len(spec.NodeRelease.Components) > 0 {
		_, hasLayer = c.findLayer(spec.NodeRelease)
	}
	if mib > 0 && !hasLayer {
		mib += sharedSpace
	}
	return mib
}

// checkCacheSpace is for the first cluster on this host, which unpacks the release into the cache.
func checkCacheSpace(c cluster) error {
	cache, err := release.CacheDir()
	if err != nil {
		return err
	}
	if unpacked, _ := fs.Glob(os.DirFS(cache), "tools/*/kubelet"); unpacked != nil || c.layers() != nil {
		return nil
	}
	return checkSpace(cache, sharedSpace)
}

func checkSpace(path string, needed uint64) error {
	path, stat, err := fileSystemOf(path)
	if err != nil {
		return err
	}
	if free := stat.Bavail * uint64(stat.Bsize) >> 20; free < needed {
		return fmt.Errorf("too little disk: %s has %d MiB free and %d MiB are needed; free some space, or ask for fewer machines", path, free, needed)
	}
	return nil
}

func checkFileSystem(path string) error {
	_, stat, err := fileSystemOf(path)
	if err == nil && stat.Type == unix.OVERLAYFS_SUPER_MAGIC {
		return fmt.Errorf("%s is on an overlay, which cannot hold the machines' overlays: mount a volume there", stateRoot)
	}
	return err
}

// fileSystemOf describes the nearest folder that exists on the way up from path.
func fileSystemOf(path string) (string, unix.Statfs_t, error) {
	for !exists(path) {
		path = filepath.Dir(path)
	}
	var stat unix.Statfs_t
	err := unix.Statfs(path, &stat)
	return path, stat, err
}

func checkNetwork(c cluster, network netip.Prefix, nodes int) error {
	if room := 1<<(32-network.Bits()) - firstNodeIndex - 1; nodes > room {
		return fmt.Errorf("the machine network %s has room for %d machines, not %d: set a larger networking.machineNetwork", network, max(room, 0), nodes)
	}
	routes, err := hostRoutes()
	for _, route := range routes {
		if route.link != c.bridge() && route.to.Overlaps(network) {
			return fmt.Errorf("the machine network %s overlaps this host's route to %s on %s: set networking.machineNetwork to a free range", network, route.to, route.link)
		}
	}
	return err
}
