package watch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serve stands in for an API server with faults on cue. It answers the nth listing with answer(n), and drops every watch.
func serve(t *testing.T, answer func(w http.ResponseWriter, n int32)) []byte {
	var listings atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/certificatesigningrequests") {
			fmt.Fprint(w, `{"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequestList", "items": [
				{"metadata": {"name": "signed"}, "status": {"certificate": "AAAA"}}, {"metadata": {"name": "csr-1"}, "spec": {"username": "system:node:a"}}]}`)
		} else if !r.URL.Query().Has("watch") {
			answer(w, listings.Add(1))
		}
	}))
	t.Cleanup(server.Close)
	return kubeconfigFor(server.URL)
}

func kubeconfigFor(server string) []byte {
	return fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, server)
}

func report(w http.ResponseWriter, status, conditions string) {
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"data": {"status": %q, "conditions": %q}}]}`, status, conditions)
}

func TestBootstrapOutlastsARestartingAPI(t *testing.T) {
	kubeconfig := serve(t, func(w http.ResponseWriter, n int32) {
		switch n {
		case 1:
			report(w, "progressing", `[{"name": "etcd is healthy", "met": true}]`)
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			report(w, "complete", `[{"name": "etcd is healthy", "met": true}]`)
		}
	})
	log, hook := test.NewNullLogger()
	require.NoError(t, Bootstrap(t.Context(), log, nil, Cluster{Kubeconfig: kubeconfig}))

	var lines []string
	for _, entry := range hook.AllEntries() {
		lines = append(lines, entry.Message)
	}
	assert.Equal(t, []string{"Done: the API answers", "Done: etcd is healthy", "Done: bootstrap is complete"}, lines)
}

func TestTimeoutNamesTheFirstUnmetCondition(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	timeout := errors.New("timed out")
	kubeconfig := serve(t, func(w http.ResponseWriter, n int32) {
		if n == 2 {
			cancel(timeout)
		}
		report(w, "progressing", `[{"name": "a", "met": true}, {"name": "etcd is healthy", "detail": "master-2: refused"}, {"name": "b"}]`)
	})
	log, _ := test.NewNullLogger()
	err := Bootstrap(ctx, log, nil, Cluster{Kubeconfig: kubeconfig})
	assert.ErrorIs(t, err, timeout)
	assert.EqualError(t, err, "timed out while waiting until etcd is healthy: master-2: refused\nCertificate request csr-1 of system:node:a is pending")
}
