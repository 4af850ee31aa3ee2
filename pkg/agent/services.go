package agent

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/net/netutil"

	"github.com/installer/installer/pkg/agent/internal/journal"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/mirror"
	"github.com/installer/installer/pkg/agent/internal/policy"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Mirror serves containerd the images of mirrored repositories. It has a unit of its own for the proxy's settings.
func Mirror(ctx context.Context, log logrus.FieldLogger) error {
	config, err := readJSON[api.AgentConfig](api.AgentConfigFile)
	if err != nil {
		return err
	}
	server := &http.Server{
		Addr:              fmt.Sprintf("127.0.0.1:%d", api.MirrorPort),
		Handler:           mirror.Proxy{Log: log, Mirrors: config.Mirrors, PullSecretFile: api.PullSecretFile, Transport: http.DefaultTransport},
		ReadHeaderTimeout: 10 * time.Second,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ListenAndServe()
}

// Journal serves this machine's report on the socket that systemd passes, so it costs nothing until someone asks.
func Journal(ctx context.Context, _ logrus.FieldLogger) error {
	readers, err := pki.Journal.Pool(api.PKIDir)
	if err != nil {
		return err
	}
	listener, err := net.FileListener(os.NewFile(3, "socket"))
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: journal.Handler(api.ReportScript, func() (peers []api.Peer) {
			registered, _ := members.Load(registeredFile) // only a bootstrap machine has any
			for _, m := range registered {
				peers = append(peers, api.Peer{Name: m.Name, Address: m.Address})
			}
			return peers
		}),
		TLSConfig:         &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: readers, MinVersion: tls.VersionTLS13},
		ReadHeaderTimeout: 10 * time.Second,
		// The port may be public, and a scanner must not fill the journal.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ServeTLS(netutil.LimitListener(listener, 256), api.JournalPairFile, api.JournalPairFile)
}

// Policy enforces NetworkPolicies. It has a unit of its own because the engine exits when iptables fails.
func Policy(ctx context.Context, log logrus.FieldLogger) error {
	m, err := identify(ctx, log)
	if err != nil {
		return err
	}
	n, err := newNode(m)
	if err != nil {
		return err
	}
	client, err := n.connect()
	if err != nil {
		return err
	}
	return policy.Run(ctx, client, n.self.Name, n.config.Network)
}
