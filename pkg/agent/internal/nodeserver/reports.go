package nodeserver

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"time"

	"github.com/installer/installer/pkg/api"
)

func (s Server) report(part string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		report := exec.CommandContext(r.Context(), "sh", s.ReportScript, part)
		report.Stdout, report.Stderr = w, w
		if err := report.Run(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func (s Server) registered(w http.ResponseWriter, _ *http.Request) {
	_ = json.NewEncoder(w).Encode(s.Registered())
}

func fault(w http.ResponseWriter, r *http.Request) {
	if info, err := os.Stat(api.FaultFile); err == nil && time.Since(info.ModTime()) < api.FaultLifetime {
		http.ServeFile(w, r, api.FaultFile)
	}
}

// mayRelay lets a bootstrap machine lead any reader to a master, and a master lead an installer to any node.
func (s Server) mayRelay(r *http.Request) bool {
	is := func(address netip.Addr) bool { return netip.AddrPortFrom(address, api.JournalPort).String() == r.Host }
	for _, master := range s.Registered() {
		if is(master.Address) {
			return true
		}
	}
	if s.Peers == nil || !s.fromInstaller(r) {
		return false
	}
	for _, fresh := range []bool{false, true} {
		peers, _ := s.Peers(r.Context(), fresh) // with no list, nothing is relayed
		for _, peer := range peers {
			if is(peer.Address) {
				return true
			}
		}
	}
	return false
}

// relay passes bytes only: the node checks the installer's certificate itself.
func (s Server) relay(w http.ResponseWriter, r *http.Request) {
	if !s.mayRelay(r) {
		http.Error(w, r.Host+" is not the node API of a known node", http.StatusForbidden)
		return
	}
	// Keep-alive probes end a relay whose node has lost power.
	dialer := net.Dialer{
		Timeout:         2500 * time.Millisecond,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 3 * time.Second, Interval: 2 * time.Second, Count: 4},
	}
	node, err := dialer.DialContext(r.Context(), "tcp", r.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer node.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer node.Close()
		_, _ = io.Copy(node, buffered)
	}()
	_, _ = io.Copy(client, node)
}
