//go:build e2e

package shape

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/test/internal/harness"
)

const (
	password = `pa$s"w%rd\`
	// privateImage is only at its source, and mirroredImage only at the mirror.
	privateImage  = "registry.example.com/private:1"
	mirroredImage = "registry.example.com/team/app:1"
)

// outside is two registries that want passwords and an OIDC issuer, on hosts that only a proxy knows.
type outside struct {
	proxy string
	// registryCA and issuerCA differ, so that each setting is proved alone.
	registryCA, issuerCA []byte
	signer               *ecdsa.PrivateKey
	// passwords has each registry's, by host.
	passwords sync.Map
}

func basic(password string) string {
	return base64.StdEncoding.EncodeToString([]byte("me:" + password))
}

func startOutside(t *testing.T) *outside {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	o := &outside{registryCA: keys.Authorities[pki.Root].Cert, issuerCA: keys.Authorities[pki.Journal].Cert}
	o.signer, _, err = pki.NewKey()
	require.NoError(t, err)

	servers := map[string]string{}
	serve := func(host string, ca pki.Pair, handler http.Handler) {
		leaf, err := ca.Issue(pki.Leaf{Name: host, Hosts: []string{host}, Lifetime: time.Hour}, time.Now())
		require.NoError(t, err)
		pair, err := tls.X509KeyPair(leaf.Cert, leaf.Key)
		require.NoError(t, err)
		server := httptest.NewUnstartedServer(handler)
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
		server.StartTLS()
		t.Cleanup(server.Close)
		servers[host+":443"] = server.Listener.Addr().String()
	}
	serve("registry.example.com", keys.Authorities[pki.Root], o.registry(t, "registry.example.com", "private:1"))
	serve("mirror.example.com", keys.Authorities[pki.Root], o.registry(t, "mirror.example.com", "copies/app:1"))
	serve("login.example.com", keys.Authorities[pki.Journal], o.issuer(t))

	listener, err := net.Listen("tcp", "198.51.100.1:0")
	require.NoError(t, err)
	proxy := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic "+basic(password) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		tunnel(w, servers[r.Host])
	})}
	go func() { _ = proxy.Serve(listener) }()
	t.Cleanup(func() { proxy.Close() })
	o.proxy = (&url.URL{Scheme: "http", User: url.UserPassword("me", password), Host: listener.Addr().String()}).String()
	return o
}

func (o *outside) registry(t *testing.T, host, image string) http.Handler {
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	open := httptest.NewServer(images)
	defer open.Close()
	tag, err := name.NewTag(open.Listener.Addr().String() + "/" + image)
	require.NoError(t, err)
	require.NoError(t, remote.Write(tag, harness.Workload(t)))

	o.passwords.Store(host, password+host)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wanted, _ := o.passwords.Load(host); r.Header.Get("Authorization") != "Basic "+basic(wanted.(string)) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	})
}

// pullSecret is the line of the config that has the registries' current passwords, as `docker login` may write their keys, and an entry that is of no use.
func (o *outside) pullSecret() string {
	source, _ := o.passwords.Load("registry.example.com")
	mirror, _ := o.passwords.Load("mirror.example.com")
	return fmt.Sprintf(`pullSecret: '{"auths": {"registry.example.com": {"auth": %q}, "https://mirror.example.com/v1/": {"auth": %q}, "old.example.com": {"auth": "?"}}}'`+"\n",
		basic(source.(string)), basic(mirror.(string)))
}

var encode = base64.RawURLEncoding.EncodeToString

func (o *outside) issuer(t *testing.T) http.Handler {
	point, err := o.signer.PublicKey.Bytes()
	require.NoError(t, err)
	mux := http.NewServeMux()
	for path, document := range map[string]string{
		"/.well-known/openid-configuration": `{"issuer": "https://login.example.com", "jwks_uri": "https://login.example.com/keys"}`,
		"/keys":                             fmt.Sprintf(`{"keys": [{"kty": "EC", "crv": "P-256", "x": %q, "y": %q}]}`, encode(point[1:33]), encode(point[33:])),
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, document) })
	}
	return mux
}

// token is one that the issuer would give.
func (o *outside) token(t *testing.T, audience string) string {
	claims := fmt.Appendf(nil, `{"iss": "https://login.example.com", "aud": %q, "exp": %d, "name": "tester", "groups": ["qa"]}`,
		audience, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "ES256"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	r, s, err := ecdsa.Sign(rand.Reader, o.signer, digest[:])
	require.NoError(t, err)
	return signed + "." + encode(append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...))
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
