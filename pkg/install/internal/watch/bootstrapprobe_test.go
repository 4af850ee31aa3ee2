package watch

import (
	"context"
	"errors"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestMissingMasters(t *testing.T) {
	three := []api.Expected{{Name: "master-0", Pool: "master"}, {Name: "master-1", Pool: "master"}, {Name: "master-2", Pool: "master"}, {Name: "w", Pool: "worker"}}
	for _, c := range []struct {
		name       string
		machines   []api.Expected
		registered []string
		served     int
		refusal    string
		want       string
	}{
		{"never fetched", three, []string{"master-1", "master-0.example.test"}, 2, "", "2 of 3 masters registered; master-2 never fetched its config"},
		{"fetched", three, []string{"master-0", "master-1"}, 3, "it was refused",
			"2 of 3 masters registered; master-2 has not registered; 3 fetched the config, so see `journalctl -u 'cluster-agent*'` on a missing one; it was refused"},
		{"a hint", []api.Expected{{Name: "m", Pool: "master", Hint: "is writing its disk"}}, nil, 0, "", "0 of 3 masters registered; m is writing its disk"},
		{"names that the cloud chose", three, []string{"ip-2", "ip-1"}, 2, "", "2 of 3 masters registered (ip-1, ip-2); no other has fetched its config"},
		{"no list", nil, nil, 0, "", "0 of 3 masters registered; no other has fetched its config"},
	} {
		assert.Equal(t, c.want, missingMasters(api.Progress{Masters: 3, Registered: c.registered, Served: c.served, Refusal: c.refusal}, c.machines), c.name)
	}
}

func TestBootstrapProbe(t *testing.T) {
	ca := newCA(t)
	answer := func(code int, body string) string {
		return serveTLS(t, ca, time.Now(), func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "Bearer token", r.Header.Get("Authorization"))
			http.Error(w, body, code)
		})
	}
	hangsUp := "https://" + serveTCP(t, func(net.Conn) {}).Addr().String()
	const nor = "\nNor does the API answer: why$"

	for _, c := range []struct {
		name, server string
		private      bool
		want         string
	}{
		{"no backend", hangsUp, false, "the bootstrap machine answers: connection: .* hangs up.*; b is writing its disk" + nor},
		{"a private port", hangsUp, true, "the API answers: why$"},
		{"a master", answer(404, ""), false, "the API answers: why$"},
		{"another token", answer(403, "spent"), false, "the bootstrap machine answers: HTTP: .* 403 Forbidden: spent"},
		{"no release", answer(200, `{"masters": 1, "lacking": ["etcd"]}`), true, "the bootstrap machine has the release: it lacks etcd"},
		{"no master", answer(200, `{"masters": 1}`), true, "every master has registered: 0 of 1"},
		{"no etcd", answer(200, `{"masters": 1, "registered": ["m"], "controlPlane": [{"name": "etcd is up", "detail": "m: refused"}]}`), true, "etcd is up: m: refused" + nor},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &bootstrapProbe{cluster: Cluster{
				ConfigServer: ConfigServer{Name: "api-int." + testDomain, CA: ca.Cert, Token: "token", Private: c.private},
				Machines: func() []api.Expected {
					return []api.Expected{{Name: "b", Pool: "bootstrap", Hint: "is writing its disk"}}
				},
			}}
			found, known := s.ask(t.Context(), s.cluster.ConfigServer.client(nil), c.server)
			require.True(t, known)
			s.found.Store(&found)
			conditions := s.explain(t.Context(), unreachable("why").conditions)
			ended, end := context.WithCancelCause(t.Context())
			end(errors.New("timed out"))
			assert.Regexp(t, "^timed out while waiting until "+c.want, gaveUp(ended, apiClient{}, unmet(conditions)))

			reported := []api.Condition{{Name: apiAnswers, Met: true}, {Name: "manifests are applied"}}
			assert.Equal(t, reported, s.explain(t.Context(), reported), "what the cluster reports is newer")
		})
	}
}
