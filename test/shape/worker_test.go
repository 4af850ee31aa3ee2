//go:build e2e

package shape

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/installer/installer/test/internal/harness"
)

// workerHasNoSecret needs the add-on ingress, and the Service web.
func workerHasNoSecret(t *testing.T, d *harness.Dir, worker harness.Machine) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("own.example.com", nil, nil)
	require.NoError(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	require.NoError(t, os.WriteFile(certFile, certPEM, 0o600))
	require.NoError(t, os.WriteFile(keyFile, keyPEM, 0o600))
	d.Kubectl("create", "secret", "tls", "own", "--cert", certFile, "--key", keyFile).OK(t)
	d.Kubectl("create", "ingress", "own", "--rule", "own.example.com/*=web:80,tls=own").OK(t)
	address := d.Get(t, worker.Node(), `{.status.addresses[?(@.type=="InternalIP")].address}`)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, harness.Shell(`curl -sS --max-time 5 --cacert "$1" --connect-to "::$2:" https://own.example.com`, certFile, address).OK(t), "was called")
	})

	users := [][]string{{"--as", "system:node:" + worker.Name(), "--as-group", "system:nodes"}}
	for _, account := range strings.Fields(d.Get(t, "pods", `{range .items[*]}{.metadata.namespace}:{.spec.serviceAccountName} {end}`,
		"--all-namespaces", "--field-selector", "spec.nodeName="+worker.Name())) {
		users = append(users, []string{"--as", "system:serviceaccount:" + account})
	}
	require.Contains(t, users, []string{"--as", "system:serviceaccount:openshift-ingress:traefik"})
	for _, user := range users {
		for _, command := range []string{
			"get secrets --all-namespaces",
			"get -n default secret/own",
			"get -n kube-system secret/bootstrap-token-kubadm",
			"get -n openshift-ingress secret/default-certificate",
			"create -n openshift-ingress token router",
		} {
			assert.Contains(t, d.Kubectl(append(strings.Fields(command), user...)...).Output, "forbidden", "%s %s", command, user)
		}
	}
}
