package converge

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"
	"golang.org/x/net/http/httpproxy"

	"github.com/installer/installer/internal/verified"
)

const fetchTimeout = 10 * time.Minute

func isInline(r types.Resource) bool { return strings.HasPrefix(text(r.Source), "data:") }

func isHTTP(r types.Resource) bool {
	return strings.HasPrefix(text(r.Source), "http://") || strings.HasPrefix(text(r.Source), "https://")
}

func decodeInline(r types.Resource) ([]byte, error) {
	parsed, err := dataurl.DecodeString(text(r.Source))
	if err != nil {
		return nil, errors.New("its data URL is malformed")
	}
	content, err := unpacked(r, bytes.NewReader(parsed.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

// unpacked decompresses a source. As in Ignition, the hash is that of the result.
func unpacked(r types.Resource, stored io.Reader) (content io.Reader, err error) {
	content = stored
	if text(r.Compression) == "gzip" {
		if content, err = gzip.NewReader(stored); err != nil {
			return nil, err
		}
	}
	function, want, _ := strings.Cut(text(r.Verification.Hash), "-")
	mismatch := func(got string) error { return fmt.Errorf("its hash is %s, but verification.hash says %s", got, want) }
	switch function {
	case "sha256":
		return verified.Reader(content, sha256.New(), want, mismatch), nil
	case "sha512":
		return verified.Reader(content, sha512.New(), want, mismatch), nil
	}
	return content, nil
}

// sourceFile is where a remote source is kept once it is fetched.
func sourceFile(r types.Resource) string {
	sum := sha256.Sum256([]byte(text(r.Source) + "\n" + text(r.Verification.Hash) + "\n" + text(r.Compression)))
	return filepath.Join(sourcesDir, hex.EncodeToString(sum[:]))
}

func (n Node) source(r types.Resource) opener {
	if !isInline(r) {
		return fromFile(n.path(sourceFile(r)))
	}
	return func() (io.ReadCloser, error) {
		data, err := decodeInline(r)
		return io.NopCloser(bytes.NewReader(data)), err
	}
}

// fetch stores a remote source, with the proxy and the CAs that Ignition would use.
// Its errors give the server's name and no more of the URL, which may hold a secret.
func (n Node) fetch(ctx context.Context, settings types.Ignition, r types.Resource) error {
	if _, err := os.Stat(n.path(sourceFile(r))); err == nil || !isHTTP(r) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	client, err := n.httpClient(ctx, settings)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, *r.Source, nil)
	if err != nil {
		return errors.New("its URL is malformed")
	}
	for _, header := range r.HTTPHeaders {
		request.Header.Add(header.Name, text(header.Value))
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s: %w", request.URL.Host, failed.Err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("%s: %s", request.URL.Host, response.Status)
	}
	content, err := unpacked(r, response.Body)
	if err != nil {
		return err
	}
	return n.writeStateFrom(sourceFile(r), content)
}

func (n Node) httpClient(ctx context.Context, settings types.Ignition) (*http.Client, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	for _, ca := range settings.Security.TLS.CertificateAuthorities {
		if err := n.fetch(ctx, types.Ignition{Proxy: settings.Proxy}, ca); err != nil {
			return nil, err
		}
		certificates, err := n.source(ca).bytes()
		if err != nil {
			return nil, err
		}
		roots.AppendCertsFromPEM(certificates)
	}
	config := httpproxy.Config{HTTPProxy: text(settings.Proxy.HTTPProxy), HTTPSProxy: cmp.Or(text(settings.Proxy.HTTPSProxy), text(settings.Proxy.HTTPProxy))}
	for _, host := range settings.Proxy.NoProxy {
		config.NoProxy += string(host) + ","
	}
	return &http.Client{
		Transport: &http.Transport{
			Proxy:                 func(r *http.Request) (*url.URL, error) { return config.ProxyFunc()(r.URL) },
			TLSClientConfig:       &tls.Config{RootCAs: roots},
			ResponseHeaderTimeout: 30 * time.Second,
			DisableCompression:    true,
		},
		CheckRedirect: func(r *http.Request, via []*http.Request) error {
			r.Header = http.Header{} // a snippet's headers are for the server that it names
			if len(via) >= 10 {
				return errors.New("too many redirects")
			}
			return nil
		},
	}, nil
}
