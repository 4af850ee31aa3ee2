//go:build e2e

package none

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// TestBalancer puts stand-ins behind HAProxy, since a real API server cannot be held in the moment of leaving.
func TestBalancer(t *testing.T) {
	s := newSite(t, config)
	var leaving atomic.Bool
	standIn := func(address, port string) *httptest.Server {
		harness.Shell(`ip address replace "$1/32" dev "$2"`, address, bridge).OK(t)
		listener, err := net.Listen("tcp", address+":"+port)
		require.NoError(t, err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{
			ErrorLog: log.New(io.Discard, "", 0),
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/readyz" && leaving.Load() {
					w.WriteHeader(http.StatusInternalServerError)
				}
				fmt.Fprint(w, address)
			}),
		}}
		server.StartTLS()
		t.Cleanup(server.Close)
		return server
	}
	newClient := func(keep bool) *http.Client {
		return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: !keep}}
	}
	// answer is the address of the stand-in that answered, or empty.
	answer := func(client *http.Client, port string) string {
		response, err := client.Get("https://" + helper + ":" + port)
		if err != nil {
			return ""
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return string(text)
	}
	await := func(client *http.Client, port, want string) {
		t.Helper()
		harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, want, answer(client, port)) })
	}
	const bootstrap, master = "10.0.0.9", "10.0.0.10"
	journal := standIn(bootstrap, "19531")
	standIn(master, "19531")
	standIn(master, "6443")
	// The stand-ins are on this host, and have the same ports.
	s.Write("network/haproxy.cfg", strings.ReplaceAll(s.Read("network/haproxy.cfg"), "bind :", "bind "+helper+":"))
	s.startBalancer()

	open, fresh := newClient(true), newClient(false)
	await(open, "6443", master)
	leaving.Store(true)
	await(fresh, "6443", "")
	assert.Equal(t, master, answer(open, "6443"), "the open connection is kept")

	for range 4 {
		assert.Equal(t, bootstrap, answer(fresh, "19531"))
	}
	journal.Close()
	await(fresh, "19531", master)
}
