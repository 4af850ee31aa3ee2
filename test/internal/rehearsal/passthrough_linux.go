package rehearsal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/internal/container"
)

// A connection to a Passthrough gets the mark of one backend, and a routing table of that number leads to the backend's link.

func markOf(backend netip.Addr) uint32 { return binary.BigEndian.Uint32(backend.AsSlice()) }

func routeMarked(link netlink.Link, backend netip.Addr) error {
	rule := netlink.NewRule()
	rule.Priority, rule.Mark, rule.Table = 100, markOf(backend), int(markOf(backend))
	if err := netlink.RuleAdd(rule); err != nil && !errors.Is(err, unix.EEXIST) {
		return err
	}
	return netlink.RouteReplace(&netlink.Route{Table: rule.Table, LinkIndex: link.Attrs().Index, Gw: backend.AsSlice(), Flags: unix.RTNH_F_ONLINK})
}

// startPassthroughs checks backends, and tells guest agents their addresses, until the test ends.
func (r *Rehearsal) startPassthroughs() {
	listener, err := net.Listen("tcp", net.JoinHostPort(Resolver.String(), "80"))
	require.NoError(r.t, err)
	go func() { _ = http.Serve(listener, http.HandlerFunc(r.serveForwarded)) }()
	var running sync.WaitGroup
	r.t.Cleanup(func() { _ = listener.Close(); running.Wait() })
	running.Go(func() {
		var last string
		for ctx := r.t.Context(); ctx.Err() == nil; time.Sleep(time.Second) {
			if text := mangleTable(ctx, r.names.cloud.Load().Passthroughs); text != last {
				assert.NoError(r.t, restoreTables(text))
				last = text
			}
		}
	})
}

func mangleTable(ctx context.Context, all []Passthrough) string {
	chosen := make([][]netip.Addr, len(all))
	var round sync.WaitGroup
	for n, p := range all {
		round.Go(func() {
			if chosen[n] = p.Healthy(ctx); len(chosen[n]) == 0 {
				chosen[n] = p.Backends
			}
		})
	}
	round.Wait()
	var t table
	t.addChain("balance")
	for _, hook := range []string{"PREROUTING", "OUTPUT"} {
		t.addf("%s -m mark --mark 0 -j balance", hook)
	}
	for n, p := range all {
		for _, port := range p.Ports {
			for i, backend := range chosen[n] {
				t.addf("balance -d %s -p tcp --dport %d -m connmark --mark 0 -m statistic --mode random --probability %.4f -j CONNMARK --set-mark %d",
					p.Address, port, 1/float64(len(chosen[n])-i), markOf(backend))
			}
		}
		t.addf("balance -d %s -j CONNMARK --restore-mark", p.Address)
	}
	return t.text("mangle")
}

// Healthy returns the backends that pass a check now.
func (p Passthrough) Healthy(ctx context.Context) []netip.Addr {
	healthy := make([]netip.Addr, len(p.Backends))
	var round sync.WaitGroup
	for n, backend := range p.Backends {
		mark := func(_, _ string, c syscall.RawConn) (err error) {
			failed := c.Control(func(fd uintptr) {
				err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_MARK, int(markOf(backend)))
			})
			return errors.Join(failed, err)
		}
		round.Go(func() {
			dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: Prober.AsSlice()}, Timeout: time.Second, Control: mark}
			if passes(ctx, &dialer, p.Check, netip.AddrPortFrom(p.Address, p.Check.Port)) {
				healthy[n] = backend
			}
		})
	}
	round.Wait()
	return slices.DeleteFunc(healthy, func(a netip.Addr) bool { return !a.IsValid() })
}

// serveForwarded stands for a metadata server that has the address of the DNS server.
func (r *Rehearsal) serveForwarded(w http.ResponseWriter, request *http.Request) {
	caller := netip.MustParseAddrPort(request.RemoteAddr).Addr()
	for _, p := range r.names.cloud.Load().Passthroughs {
		if slices.Contains(p.Backends, caller) {
			fmt.Fprintln(w, p.Address)
		}
	}
}

func installGuestAgent(root string) error {
	const unit = "/usr/lib/systemd/system/guest-agent.service"
	wants := filepath.Join(root, "usr/lib/systemd/system/multi-user.target.wants")
	return errors.Join(
		container.WriteFile(root, "/usr/share/metadata/routes.sh", fmt.Appendf(nil,
			"for address in $(curl -fsS -m 2 http://%s/); do ip route replace local $address dev eth0 proto 66; done\n", Resolver), 0o644),
		// It is quicker than the cluster's agent, which is the harder case.
		container.WriteFile(root, unit, []byte("[Unit]\nBefore=cluster-agent-fetch.service\n[Service]\nExecStartPre=sh /usr/share/metadata/routes.sh\n"+
			"ExecStart=sh -c 'while sleep 5; do sh /usr/share/metadata/routes.sh; done'\n"), 0o644),
		os.MkdirAll(wants, 0o755),
		os.Symlink(unit, filepath.Join(wants, filepath.Base(unit))),
	)
}
