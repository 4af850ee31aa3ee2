package configserver

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestOpenBundle(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Auth-Token") != "token" {
			http.Error(w, r.URL.String(), http.StatusForbidden)
		}
	}))
	defer server.Close()
	staged := api.StagedRelease{BundleURL: server.URL + "/release.tar?Signature=hunter2"}

	_, err := OpenBundle(t.Context(), staged)
	require.ErrorContains(t, err, "certificate")
	require.NotContains(t, err.Error(), "hunter2")

	staged.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	_, err = OpenBundle(t.Context(), staged)
	require.ErrorContains(t, err, "403")
	require.NotContains(t, err.Error(), "hunter2")

	staged.Header = api.Header{Name: "X-Auth-Token", Value: "token"}
	body, err := OpenBundle(t.Context(), staged)
	require.NoError(t, err)
	require.NoError(t, body.Close())
}
