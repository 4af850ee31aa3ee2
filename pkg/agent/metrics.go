package agent

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/installer/installer/pkg/agent/internal/kube"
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
	pair := ownCertificate{file: controlPlanePair}.path(api.PKIDir)
	server := &http.Server{
		Addr: fmt.Sprintf(":%d", api.EtcdMetricsPort), Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, err := tls.LoadX509KeyPair(pair, pair)
			return &certificate, err
		}},
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ListenAndServeTLS("", "")
}
