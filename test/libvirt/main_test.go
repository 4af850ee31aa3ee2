//go:build e2e

// Package libvirt runs the built installer against a real libvirtd and QEMU.
package libvirt

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/platform/libvirt"
	"github.com/installer/installer/pkg/terraform"
	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) {
	// A test that calls the platform itself makes this program the provider.
	if terraform.StartedAs("libvirt") {
		if err := libvirt.ServeProvider(context.Background()); err != nil {
			panic(err)
		}
		return
	}
	harness.Main(m)
}

const images = "/var/lib/libvirt/images"

var startDaemon = sync.OnceValue(func() harness.Result {
	// test/isolate.sh removes this folder.
	return harness.Shell(`sh testdata/daemon.sh "$1"`, filepath.Join(harness.LocalRoot, "libvirt"))
})

func virsh(args ...string) harness.Result {
	return harness.Shell(`virsh --quiet --connect qemu:///system "$@"`, args...)
}

// define gives XML to a command such as net-define.
func define(t testing.TB, command, xml string) {
	file := filepath.Join(t.TempDir(), "definition.xml")
	require.NoError(t, os.WriteFile(file, []byte(xml), 0o600))
	virsh(command, file).OK(t)
}

// host lists all that a cluster could leave behind.
func host(t testing.TB) string {
	startDaemon().OK(t)
	return harness.Shell(`
		for kind in list net-list pool-list; do virsh --quiet --connect qemu:///system $kind --all | sed -E 's/^ *[0-9-]+ +//; s/ +/ /g' | sort; done
		find "$1" -mindepth 1 2>/dev/null | sort
		ip -brief link | cut -d ' ' -f 1 | sed -E 's/^vnet[0-9]+/vnet/' | sort
		iptables-save | grep -F -e 192.168. | sort
	`, images).OK(t)
}

// config is an install-config. platform is added to platform.libvirt, and more to the file.
func config(name string, masters, workers int, platform, more string) string {
	return fmt.Sprintf(`apiVersion: v1
baseDomain: cluster.test
metadata: {name: %s}
platform: {libvirt: {%s}}
controlPlane: {replicas: %d}
compute: [{name: worker, replicas: %d}]
%s
`, name, platform, masters, workers, more)
}

// small is a platform setting for machines that need not boot.
const small = "defaultMachinePlatform: {vcpus: 1, memoryMiB: 512, diskGiB: 8}"

// blankDir is a directory whose machines find nothing to boot, and so cost next to no time.
func blankDir(t testing.TB, config string) *harness.Dir {
	startDaemon().OK(t)
	d := harness.NewDir(t, config)
	d.Write("blank.img", strings.Repeat("\x00", 1<<20))
	d.Env = []string{"OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE=blank.img", "XDG_CACHE_HOME=" + cacheWithoutImages(t)}
	return d
}

// cacheWithoutImages keeps the tests' images out of the user's cache, and shares its OpenTofu.
func cacheWithoutImages(t testing.TB) string {
	theirs, err := os.UserCacheDir()
	require.NoError(t, err)
	ours := t.TempDir()
	harness.Shell(`mkdir "$2/openshift-install"; ln -s "$1/openshift-install/opentofu" "$2/openshift-install"`, theirs, ours).OK(t)
	return ours
}

// createUntil runs `create cluster`, and sends it a signal once its output has a text.
func createUntil(t testing.TB, d *harness.Dir, text string, signal os.Signal) harness.Result {
	t.Helper()
	cmd := d.Command("create", "cluster")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var output strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(&output, lines.Text())
		if strings.Contains(lines.Text(), text) {
			_ = cmd.Process.Signal(signal) // it may have ended
		}
	}
	_ = cmd.Wait() // the signal fails it
	require.Contains(t, output.String(), text)
	return harness.Result{Output: output.String(), State: cmd.ProcessState}
}

// provision makes the machines, and does not wait for them.
func provision(t testing.TB, d *harness.Dir) harness.Result {
	t.Helper()
	return createUntil(t, d, "for bootstrapping to complete", os.Interrupt)
}

// resolve asks the DNS server of the default machine network.
func resolve(t require.TestingT, name string) []string {
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, "192.168.126.1:53")
	}}
	addresses, err := resolver.LookupHost(context.Background(), name+".")
	require.NoError(t, err)
	slices.Sort(addresses)
	return addresses
}

// addDecoys defines what destroy must spare: things whose names look like those of a cluster, with no mark or another's.
func addDecoys(t testing.TB, infraID string) {
	name := infraID + "-2"
	for domain, metadata := range map[string]string{
		infraID + "-worker-9": "",
		infraID + "-worker-8": `<o:cluster xmlns:o="urn:other" infraID="` + infraID + `"/>`,
	} {
		define(t, "define", fmt.Sprintf(`<domain type="qemu"><name>%s</name><metadata>%s</metadata><memory>65536</memory><os><type>hvm</type></os></domain>`, domain, metadata))
		t.Cleanup(func() { virsh("undefine", domain) })
	}
	define(t, "net-define", `<network><name>`+name+`</name></network>`)
	virsh("pool-create-as", name, "dir", "--build", "--target", filepath.Join(images, name)).OK(t)
	virsh("vol-create-as", name, infraID+"-bootstrap.qcow2", "1M").OK(t)
	t.Cleanup(func() {
		virsh("net-undefine", name)
		virsh("pool-destroy", name)
		require.NoError(t, os.RemoveAll(filepath.Join(images, name)))
	})
}
