package agent

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/installer/installer/pkg/agent/internal/exporter"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// serveEtcdMetrics gives etcd's metrics to whoever may read the API's. etcd's own
// ports want a certificate that would let Prometheus write to it as well.
func serveEtcdMetrics(ctx context.Context, client kube.Client) error {
	etcd, err := pki.Etcd.ClientConfig(api.PKIDir, etcdClient.path(api.PKIDir))
	if err != nil {
		return err
	}
	proxy := &httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: etcd},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL = &url.URL{Scheme: "https", Host: fmt.Sprintf("127.0.0.1:%d", api.EtcdPort), Path: "/metrics"}
			r.Out.Header.Del("Authorization")
		},
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", client.Guard(proxy))
	return serveMetrics(ctx, api.EtcdMetricsPort, ownCertificate{file: controlPlanePair}.path(api.PKIDir), mux)
}

// serveOwnMetrics gives the agent's metrics, and those of node_exporter, which has no login and so listens only on the loopback address.
func (n node) serveOwnMetrics(ctx context.Context, client kube.Client) error {
	own := exporter.Exporter{Log: n.log, Config: n.config, State: n.revisions.State}
	if n.config.Pool == api.MasterPool {
		cluster, err := connectAsAgent(api.BalancedAPI)
		if err != nil {
			return err
		}
		own.Cluster = &cluster
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", client.Guard(own))
	mux.Handle("GET /metrics/node", client.Guard(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL = &url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", api.NodeExporterPort), Path: "/metrics"}
		r.Out.Header.Del("Authorization")
	}}))
	// A port that is taken must not end the agent.
	return loop.Until(ctx, n.log, "Serving metrics", func(ctx context.Context) error {
		return serveMetrics(ctx, api.AgentMetricsPort, "/var/lib/kubelet/pki/kubelet-server-current.pem", mux)
	})
}

// serveMetrics reads the file with its certificate and key for each connection, since that is renewed.
func serveMetrics(ctx context.Context, port int, pair string, handler http.Handler) error {
	server := &http.Server{
		Addr: fmt.Sprintf(":%d", port), Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, err := tls.LoadX509KeyPair(pair, pair)
			return &certificate, err
		}},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	return server.ListenAndServeTLS("", "")
}
