package openstackrig

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"

	"k8s.io/client-go/util/cert"

	"github.com/installer/installer/test/internal/rehearsal"
)

const keystonePort = "5000"

// publicPorts are those of Keystone, Nova, Placement, Glance, Neutron and Cinder.
var publicPorts = []string{keystonePort, "8774", "8778", "9292", "9696", "8776"}

// serveTLS provides the catalog's public endpoints, where both the installer and machines reach them.
func serveTLS(caFile string) (*Cloud, error) {
	host := rehearsal.Outside.String()
	// Only this host knows Glance's name. test/isolate.sh has given it a hosts file of its own.
	if err := os.WriteFile("/etc/hosts", fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", host, GlanceName), 0); err != nil {
		return nil, err
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, []string{GlanceName})
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	ca, err := x509.ParseCertificate(pair.Certificate[1])
	if err != nil {
		return nil, err
	}
	caPEM, err := cert.EncodeCertificates(ca)
	if err != nil {
		return nil, err
	}
	for _, port := range publicPorts {
		listener, err := tls.Listen("tcp", net.JoinHostPort(host, port), &tls.Config{Certificates: []tls.Certificate{pair}})
		if err != nil {
			return nil, err
		}
		go func() { _ = frontOf(port).Serve(listener) }()
	}
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	return &Cloud{
		AuthURL:   fmt.Sprintf("https://%s:%s/v3", host, keystonePort),
		CAFile:    caFile,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}},
	}, os.WriteFile(caFile, caPEM, 0o600)
}

func frontOf(port string) *http.Server {
	// Tests hang up and distrust the CA on purpose.
	quiet := log.New(io.Discard, "", 0)
	return &http.Server{ErrorLog: quiet, Handler: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", net.JoinHostPort("127.0.0.1", port)
			r.SetXForwarded()
		},
		// Keystone and Placement serve one connection at a time, so an idle one would block them.
		Transport: &http.Transport{DisableKeepAlives: true},
		ErrorLog:  quiet,
	}}
}
