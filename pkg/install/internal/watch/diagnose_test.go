package watch

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/pkg/pki"
)

const testDomain = "demo.example.test"

func newCA(t *testing.T) pki.Pair {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	return keys.Authorities[pki.Root]
}

// serveTLS serves with a certificate for api-int that ca issued at a time.
func serveTLS(t *testing.T, ca pki.Pair, issued time.Time, handler http.HandlerFunc) string {
	pair, err := ca.Issue(pki.ConfigServer(testDomain), issued)
	require.NoError(t, err)
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func serveTCP(t *testing.T, handle func(net.Conn)) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			handle(conn)
			_ = conn.Close()
		}
	}()
	return listener
}

// resolving returns a dialer whose DNS server gives one answer to all.
func resolving(t *testing.T, code int) *net.Dialer {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		_ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
			_ = w.WriteMsg(new(dns.Msg).SetRcode(question, code))
		}))
	}()
	return &net.Dialer{Resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", conn.LocalAddr().String())
	}}}
}

func TestFailuresAreToldApart(t *testing.T) {
	ca, now := newCA(t), time.Now()
	answer := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "in its words", code) }
	}
	at := func(listener net.Listener) string { return "https://" + listener.Addr().String() }
	plain := httptest.NewServer(answer(200))
	defer plain.Close()
	silent := serveTCP(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })

	for _, c := range []struct {
		name, server, serverName string
		dns                      int
		timeout                  time.Duration
		want                     string
	}{
		{name: "no record", server: "https://api." + testDomain + ":6443", dns: dns.RcodeNameError, want: "^DNS: there is no record for api." + testDomain},
		{name: "broken resolver", server: "https://api." + testDomain + ":6443", dns: dns.RcodeServerFailure, want: "^DNS: .*resolver"},
		{name: "closed port", want: "^connection: nothing listens at 127.0.0.1:"},
		{name: "silent", server: at(silent), timeout: 50 * time.Millisecond, want: "^connection: .* is silent"},
		{name: "no backend", server: at(serveTCP(t, func(net.Conn) {})), want: "^connection: .* hangs up"},
		{name: "no TLS", server: at(plain.Listener), want: "^TLS: .* does not speak it"},
		{name: "another cluster", server: serveTLS(t, newCA(t), now, answer(200)), want: "^TLS: .* is not this cluster's"},
		{name: "another name", server: serveTLS(t, ca, now, answer(200)), serverName: "other", want: "^TLS: .* is not for other"},
		{name: "a clock ahead", server: serveTLS(t, ca, now.AddDate(0, 0, 3), answer(200)), want: "^clock: "},
		{name: "credentials", server: serveTLS(t, ca, now, answer(401)), want: "^HTTP: .* 401 .*auth/kubeconfig"},
		{name: "server error", server: serveTLS(t, ca, now, answer(503)), want: "^HTTP: .* 503 "},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := &rest.Config{Host: c.server, Timeout: c.timeout, Dial: resolving(t, c.dns).DialContext, Proxy: http.ProxyURL(nil)}
			config.CAData, config.ServerName = ca.Cert, cmp.Or(c.serverName, "api-int."+testDomain)
			if c.server == "" {
				closed := serveTCP(t, nil)
				require.NoError(t, closed.Close())
				config.Host = at(closed)
			}
			client, err := clientOf(config)
			require.NoError(t, err)
			assert.Regexp(t, c.want, look(t.Context(), client, bootstrapGoal).conditions[0].Detail)
		})
	}
}
