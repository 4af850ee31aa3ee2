package configserver

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

func TestAnswers(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"kubelet.zst", "stray"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
	known := []api.Pool{{Name: "master"}, {Name: "worker", TokenHash: api.HashToken("w"), Config: []byte("{}")}}
	release := api.Release{Components: []api.Component{{File: "kubelet.zst", SHA256: api.HashToken("kubelet.zst"), For: api.ForNodes}, {File: "etcd.zst", For: api.ForMasters}}}

	for _, c := range []struct {
		name, method, path, authorization string
		pools                             []api.Pool
		draining                          bool
		want                              int
	}{
		{"its own config", "GET", "/config/worker", "Bearer w", known, false, 200},
		{"no token", "GET", "/config/worker", "", known, false, 401},
		{"a wrong token", "GET", "/config/worker", "Bearer x", known, false, 403},
		{"another role's config", "GET", "/config/master", "Bearer w", known, false, 403},
		{"an empty token is not a spent one", "GET", "/config/master", "Bearer ", known, false, 403},
		{"pools not known yet", "GET", "/config/worker", "Bearer w", nil, false, 503},
		{"a component", "GET", "/release/kubelet.zst", "Bearer w", known, false, 200},
		{"a component by digest", "GET", "/release/kubelet.zst?sha256=" + api.HashToken("kubelet.zst"), "Bearer w", known, false, 200},
		{"a component of another release", "GET", "/release/kubelet.zst?sha256=" + api.HashToken("newer"), "Bearer w", known, false, 503},
		{"the published revision", "GET", "/revision/" + revision.Revision("{}").ID(), "Bearer w", known, false, 200},
		{"a revision that is no longer published", "GET", "/revision/0123", "Bearer w", known, false, 404},
		{"a component on its way", "GET", "/release/etcd.zst", "Bearer w", known, false, 503},
		{"a file that is no component", "GET", "/release/stray", "Bearer w", known, false, 404},
		{"a credential for no key", "POST", "/credential", "Bearer w", known, false, 400},
		{"registering with a token", "POST", "/register", "Bearer w", known, false, 403},
		{"healthy", "GET", "/healthz", "", known, false, 200},
		{"unhealthy without pools", "GET", "/healthz", "", nil, false, 503},
		{"unhealthy when draining", "GET", "/healthz", "", known, true, 503},
		{"serving while draining", "GET", "/config/worker", "Bearer w", known, true, 200},
	} {
		t.Run(c.name, func(t *testing.T) {
			log, _ := test.NewNullLogger()
			server := &Server{Log: log, Pools: func() []api.Pool { return c.pools }, Release: release, ReleaseDir: dir, Register: http.NotFoundHandler()}
			if c.draining {
				server.Drain()
			}
			request, response := httptest.NewRequest(c.method, "https://api-int"+c.path, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", c.authorization)
			server.routes().ServeHTTP(response, request)
			assert.Equal(t, c.want, response.Code, response.Body)
		})
	}
}
