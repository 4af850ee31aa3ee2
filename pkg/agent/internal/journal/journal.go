// Package journal gives a machine's report to the holder of the installer's certificate.
package journal

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os/exec"
	"path"
	"slices"
	"time"

	"github.com/installer/installer/pkg/api"
)

// Handler serves the parts of the report, and relays to the masters that are listed.
func Handler(script string, masters func() []api.Peer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch part := path.Base(r.URL.Path); {
		case r.Method == http.MethodConnect:
			relay(w, r, masters())
		case r.URL.Path == api.MastersPath:
			_ = json.NewEncoder(w).Encode(masters())
		case slices.Contains(api.ReportParts, part):
			report := exec.CommandContext(r.Context(), "sh", script, part)
			report.Stdout, report.Stderr = w, w
			if err := report.Run(); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		default:
			http.NotFound(w, r)
		}
	})
}

// relay passes bytes only: the master checks the installer's certificate itself.
func relay(w http.ResponseWriter, r *http.Request, masters []api.Peer) {
	if !slices.ContainsFunc(masters, func(m api.Peer) bool { return netip.AddrPortFrom(m.Address, api.JournalPort).String() == r.Host }) {
		http.Error(w, "not the journal of a registered master", http.StatusForbidden)
		return
	}
	master, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(r.Context(), "tcp", r.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer master.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer master.Close()
		_, _ = io.Copy(master, buffered)
	}()
	_, _ = io.Copy(client, master)
}
