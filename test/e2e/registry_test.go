//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// privateImage is on a host that only the proxy knows, and that httptest's certificate names.
const privateImage = "registry.example.com/workload:private"

// startRegistry serves privateImage over TLS, for a password, behind a proxy that wants another.
// It returns the lines of install-config that a node needs to pull it.
func startRegistry(t *testing.T) string {
	const password = `pa$s"w%rd\`
	credential := base64.StdEncoding.EncodeToString([]byte("me:" + password))
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	private := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Basic "+credential {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	}))
	t.Cleanup(private.Close)
	tag, err := name.NewTag(private.Listener.Addr().String() + "/workload:private")
	require.NoError(t, err)
	require.NoError(t, remote.Write(tag, harness.Workload(t),
		remote.WithTransport(private.Client().Transport), remote.WithAuth(&authn.Basic{Username: "me", Password: password})))

	listener, err := net.Listen("tcp", hostAddress+":0")
	require.NoError(t, err)
	proxy := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic "+credential {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		tunnel(w, private.Listener.Addr().String())
	})}
	go func() { _ = proxy.Serve(listener) }()
	t.Cleanup(func() { proxy.Close() })

	proxyURL := url.URL{Scheme: "http", User: url.UserPassword("me", password), Host: listener.Addr().String()}
	return fmt.Sprintf("proxy: {httpProxy: %[1]q, httpsProxy: %[1]q}\nadditionalTrustBundle: %q\npullSecret: %q\n", proxyURL.String(),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw}),
		`{"auths": {"registry.example.com": {"auth": "`+credential+`"}}}`)
}

func tunnel(w http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}
