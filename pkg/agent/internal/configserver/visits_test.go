package configserver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

func TestVisits(t *testing.T) {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	pair, err := keys.Authorities[pki.Root].Issue(pki.ConfigServer("demo"), time.Now())
	require.NoError(t, err)
	log, _ := test.NewNullLogger()
	pools := []api.Pool{{Name: "master", TokenHash: api.HashToken("m"), Config: []byte("{}")}, {Name: "worker", TokenHash: api.HashToken("w"), Config: []byte("{}")}}
	server := &Server{Log: log, Pools: func() []api.Pool { return pools }, Progress: func(context.Context) api.Progress { return api.Progress{Masters: 3} }}
	server.Certificate, err = tls.X509KeyPair(pair.Cert, pair.Key)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(t.Context(), listener) }()

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(keys.Authorities[pki.Root].Cert)
	get := func(path, token string, now time.Time) (string, error) {
		config := &tls.Config{RootCAs: roots, ServerName: "api-int.demo", Time: func() time.Time { return now }}
		body, err := NewClient("https://"+listener.Addr().String(), token, config).Get(t.Context(), path)
		if err != nil {
			return "", err
		}
		defer body.Close()
		text, err := io.ReadAll(body)
		return string(text), err
	}

	for pool, token := range map[string]string{"master": "m", "worker": "w"} {
		_, err := get("config/"+pool, token, time.Now())
		require.NoError(t, err)
	}
	progress, err := get("progress", "w", time.Now())
	require.NoError(t, err)
	assert.Contains(t, progress, `"masters":3`)
	_, err = get("progress", "old", time.Now())
	assert.ErrorContains(t, err, "403")
	served, refusal := server.Visits()
	assert.Equal(t, 1, served)
	assert.Contains(t, refusal, "token")

	_, err = get("config/master", "m", time.Now().AddDate(-1, 0, 0))
	require.Error(t, err)
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		_, refusal := server.Visits()
		assert.Contains(t, refusal, "its clock is wrong")
	}, time.Minute, time.Millisecond)
}
