package configserver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/installer/installer/pkg/api"
)

// OpenBundle streams the release from where a platform has staged it. Its errors
// leave out the URL and the server's answer, either of which may hold a signature.
func OpenBundle(ctx context.Context, staged api.StagedRelease) (io.ReadCloser, error) {
	var config tls.Config
	if len(staged.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(staged.CA)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, staged.BundleURL, nil)
	if err != nil {
		return nil, errors.New("the bundle's URL is malformed")
	}
	if staged.Header.Name != "" {
		request.Header.Set(staged.Header.Name, staged.Header.Value)
	}
	response, err := NewClient("", "", &config).http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", request.URL.Host, failed.Err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, fmt.Errorf("%s: %s", request.URL.Host, response.Status)
	}
	return response.Body, nil
}
