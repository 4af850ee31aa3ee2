//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// aggregationLayer registers an extension server that trusts only what the cluster publishes for such servers.
func aggregationLayer(t *testing.T, d *harness.Dir) {
	published := d.Kubectl("-n", "kube-system", "get", "configmap", "extension-apiserver-authentication", "-o", "jsonpath={.data.requestheader-client-ca-file}").OK(t)
	proxies := x509.NewCertPool()
	require.True(t, proxies.AppendCertsFromPEM([]byte(published)))

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/apis/greetings.cluster.test/v1":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "greetings.cluster.test/v1", "resources": []}`)
		case "/apis/greetings.cluster.test/v1/hello":
			fmt.Fprint(w, "hello ", r.Header.Get("X-Remote-User"))
		default:
			http.NotFound(w, r)
		}
	}))
	host := gateway(t, d).Prev().String()
	require.NoError(t, server.Listener.Close())
	var err error
	server.Listener, err = net.Listen("tcp", host+":8443")
	require.NoError(t, err)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: proxies}
	server.StartTLS()
	defer server.Close()

	manifest := fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: greetings}
spec: {ports: [{name: https, port: 443}]}
---
apiVersion: v1
kind: Endpoints
metadata: {name: greetings}
subsets: [{addresses: [{ip: %s}], ports: [{name: https, port: 8443}]}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.greetings.cluster.test}
spec:
  group: greetings.cluster.test
  version: v1
  service: {namespace: default, name: greetings}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 1000
  versionPriority: 10
`, host)
	d.KubectlIn(manifest, "apply", "-f", "-").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "hello system:admin", d.Kubectl("get", "--raw", "/apis/greetings.cluster.test/v1/hello").OK(t))
	})
	d.Kubectl("delete", "apiservice", "v1.greetings.cluster.test").OK(t)
}
