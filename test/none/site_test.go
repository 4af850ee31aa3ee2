//go:build e2e

// Package none follows the user's own path on platform none: their DNS, their balancer and their machines.
package none

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	bridge = "site0"
	// helper is the test's own address, which has the DNS server, the balancer and `serve`.
	helper   = "10.0.0.1"
	serveURL = "http://" + helper + ":8080"
	guestMAC = "52:54:00:a1:9c:ae"
)

// site is a network with machines that the installer knows nothing of.
type site struct {
	*harness.Dir
	t     testing.TB
	group container.Group
}

func newSite(t testing.TB, config string) *site {
	s := &site{Dir: harness.NewDir(t, config), t: t, group: container.Group(filepath.Join(harness.LocalRoot, ".site"))}
	harness.Shell(`ip link add "$1" address 02:00:00:00:00:01 type bridge; ip address add "$2/24" dev "$1"; ip link set "$1" up
		echo "nameserver $2" >/etc/resolv.conf`, bridge, helper).OK(t)
	t.Cleanup(func() { harness.Shell(`ip link delete "$1"`, bridge).OK(t) })
	s.Install("create", "ignition-configs").OK(t)
	return s
}

// useKubectl takes the release's, since the directory gets none.
func (s *site) useKubectl() {
	packed, err := release.Open(s.t.Context(), release.Options{Override: harness.Installer(s.t)})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { packed.Close() })
	s.KubectlPath, err = packed.Tool("kubectl")
	require.NoError(s.t, err)
}

// process is a server that the test has started.
type process struct {
	*exec.Cmd
	log string
}

func (s *site) start(cmd *exec.Cmd) process {
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	require.NoError(s.t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(s.t, cmd.Start())
	p := process{cmd, log.Name()}
	s.t.Cleanup(func() {
		_ = p.stop() // it may have been stopped already
		if text := p.output(); s.t.Failed() {
			s.t.Logf("%s:\n%s", filepath.Base(cmd.Path), text[max(len(text)-6000, 0):])
		}
	})
	return p
}

func (p process) stop() error {
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.Wait()
}

func (p process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// await returns once the process has printed text. The limit is for hangs, also under emulation.
func (p process) await(t testing.TB, text string) {
	t.Helper()
	ended := func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
		return err != nil || strings.Contains(string(status), "(zombie)")
	}
	assert.Eventually(t, func() bool { return ended() || strings.Contains(p.output(), text) }, 8*time.Minute, 200*time.Millisecond)
	require.Contains(t, p.output(), text)
}

// startDNS adds to the generated file the lines that docs/bare-metal.md asks for.
func (s *site) startDNS(more ...string) {
	s.start(exec.Command("dnsmasq", append(more, "--keep-in-foreground", "--log-facility=-", "--pid-file=", "--leasefile-ro", "--no-resolv", "--no-hosts",
		"--conf-file="+s.Join("network/dnsmasq.conf"),
		"--dhcp-range=10.0.0.0,static", "--dhcp-userclass=set:ipxe,iPXE", "--dhcp-boot=tag:ipxe,"+serveURL+"/boot.ipxe",
		"--enable-tftp", "--tftp-root="+s.tftpRoot(), "--user=root",
		"--dhcp-match=set:efi,option:client-arch,7", "--dhcp-match=set:efi,option:client-arch,9",
		"--dhcp-boot=tag:!ipxe,tag:!efi,undionly.kpxe", "--dhcp-boot=tag:!ipxe,tag:efi,snponly.efi",
	)...)).await(s.t, "started")
}

func (s *site) tftpRoot() string {
	root := s.t.TempDir()
	harness.Shell(`install -m 0644 -t "$1" /usr/lib/ipxe/undionly.kpxe /usr/lib/ipxe/snponly.efi`, root).OK(s.t)
	return root
}

func (s *site) startBalancer() {
	s.start(exec.Command("haproxy", "-db", "-f", s.Join("network/haproxy.cfg")))
}

func (s *site) serve() process {
	p := s.start(s.Command("serve"))
	p.await(s.t, "Serving until interrupted")
	return p
}

// boot starts a container from <role>.ign, at the nth address of the network.
func (s *site) boot(name, role string, n byte) container.Machine {
	machine, first := s.newMachine(name, role, n)
	require.NoError(s.t, machine.Start(s.t.Context(), machine.NodeSpec(), first.Write, connect(n)))
	return machine
}

func (s *site) newMachine(name, role string, n byte) (container.Machine, container.FirstBoot) {
	require.NoError(s.t, s.group.Prepare(s.t.Context(), logrus.New()))
	machine := s.group.Machine(name)
	s.t.Cleanup(func() {
		if s.t.Failed() {
			journal := harness.Run(machine.Command(context.Background(), "sh", "-c", "systemctl --failed; journalctl --unit 'cluster-*' --lines 15"))
			s.t.Logf("%s:\n%s\n%s", name, machine.Console(), journal.Output)
		}
		assert.NoError(s.t, machine.Delete(context.Background()))
	})
	return machine, container.FirstBoot{
		Ignition: []byte(s.Read(role + ".ign")), Hostname: name, Address: netip.AddrFrom4([4]byte{10, 0, 0, n}), Resolvers: []netip.Addr{netip.MustParseAddr(helper)},
	}
}

func macOf(n byte) string { return fmt.Sprintf("02:00:00:00:01:%02x", n) }

// connect puts a machine on the bridge, at the nth address.
func connect(n byte) func(pid int) error {
	return func(pid int) error {
		master, err := netlink.LinkByName(bridge)
		if err != nil {
			return err
		}
		attrs := netlink.NewLinkAttrs()
		attrs.Name, attrs.MTU, attrs.Flags, attrs.MasterIndex = fmt.Sprintf("machine%d", n), 1500, net.FlagUp, master.Attrs().Index
		// The kernel may not have finished with the link of an earlier machine.
		_ = netlink.LinkDel(&netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: attrs.Name}})
		mac, err := net.ParseMAC(macOf(n))
		address := &netlink.Addr{IPNet: &net.IPNet{IP: net.IP{10, 0, 0, n}, Mask: net.CIDRMask(24, 32)}}
		return errors.Join(err, container.Connect(pid, attrs, mac, address, netip.MustParseAddr(helper)))
	}
}

func (s *site) emptyDisk() string {
	disk := filepath.Join(s.t.TempDir(), "disk.raw")
	harness.Shell(`truncate --size 8G "$1"`, disk).OK(s.t)
	return disk
}

// powerOn starts an emulated PC that tries the network first, and then its disk.
func (s *site) powerOn(disk string, more ...string) process {
	harness.Shell(`ip link show guest0 >/dev/null 2>&1 || ip tuntap add guest0 mode tap; ip link set guest0 master "$1" up`, bridge).OK(s.t)
	return s.start(exec.Command("qemu-system-x86_64", append([]string{"-accel", "tcg", "-cpu", "Nehalem", "-smp", "2", "-m", "2048", "-nographic", "-monitor", "none",
		"-netdev", "tap,id=net,ifname=guest0,script=no,downscript=no", "-device", "virtio-net-pci,netdev=net,bootindex=1,mac=" + guestMAC,
		"-drive", "if=none,id=disk,format=raw,cache=unsafe,file=" + disk, "-device", "virtio-blk-pci,drive=disk,id=hd,bootindex=2",
	}, more...)...))
}

// uefi gives a PC OVMF for its firmware, whose own PXE client fetches iPXE.
func (s *site) uefi() []string {
	variables := filepath.Join(s.t.TempDir(), "variables.fd")
	harness.Shell(`cp /usr/share/OVMF/OVMF_VARS_4M.fd "$1"`, variables).OK(s.t)
	return []string{
		"-machine", "q35", "-global", "virtio-net-pci.romfile=", "-set", "device.hd.addr=4", "-device", "virtio-rng-pci",
		"-drive", "if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE_4M.fd", "-drive", "if=pflash,format=raw,file=" + variables,
	}
}

// status is the HTTP status with which `serve` answers.
func (s *site) status(path string) string {
	return harness.Shell(`curl --silent --output /dev/null --write-out '%{http_code}' "$1"`, serveURL+path).OK(s.t)
}
