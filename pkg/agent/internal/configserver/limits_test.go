package configserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// serve starts a server whose release is one file of the given size, and returns its address and CA.
func serve(t testing.TB, size int64) (address string, ca []byte) {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	pair, err := keys.Authorities[pki.Root].Issue(pki.ConfigServer("test"), time.Now())
	require.NoError(t, err)
	log, _ := test.NewNullLogger()
	server := &Server{
		Log: log, ReleaseDir: t.TempDir(), Release: api.Release{Components: []api.Component{{File: "big", SHA256: api.HashToken(string(make([]byte, size))), For: api.ForNodes}}},
		Pools: func() []api.Pool {
			return []api.Pool{{Name: "worker", TokenHash: api.HashToken("w"), Config: fmt.Appendf(nil, "{%30000s}", "")}}
		},
	}
	server.Certificate, err = tls.X509KeyPair(pair.Cert, pair.Key)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(server.ReleaseDir, "big"), nil, 0o600))
	require.NoError(t, os.Truncate(filepath.Join(server.ReleaseDir, "big"), size))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	go func() { _ = server.Serve(ctx, listener) }()
	return listener.Addr().String(), keys.Authorities[pki.Root].Cert
}

func trusting(ca []byte) *tls.Config {
	trust := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "api-int.test"}
	trust.RootCAs.AppendCertsFromPEM(ca)
	return trust
}

func TestStrangersCannotKeepMachinesOut(t *testing.T) {
	const size = 64 << 20
	address, ca := serve(t, size)
	trust := trusting(ca)
	download, err := NewClient("https://"+address, "w", trust).Get(t.Context(), "release/big")
	require.NoError(t, err)
	defer download.Close()

	var oldest, stranger net.Conn
	for range mostConnections + 1 {
		stranger, err = net.Dial("tcp", address)
		oldest = cmp.Or(oldest, stranger)
		require.NoError(t, err)
		defer stranger.Close()
	}
	config, err := NewClient("https://"+address, "w", trust).Get(t.Context(), "config/worker")
	require.NoError(t, err)
	require.NoError(t, config.Close())
	require.Error(t, tls.Client(oldest, trust).HandshakeContext(t.Context()))
	require.NoError(t, tls.Client(stranger, trust).HandshakeContext(t.Context()))
	n, err := io.Copy(io.Discard, download)
	require.NoError(t, err)
	assert.EqualValues(t, size, n, "a machine that showed its token earlier keeps its connection")
}
