// Package nodeserver serves the node API: a machine's report to its readers, and its revisions to installers.
package nodeserver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
	"k8s.io/client-go/util/cert"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// idleTime is how long the server stays without a request. systemd starts it again for the next.
const idleTime = 20 * time.Second

// Server is a machine's node API. It needs neither the agent nor the Kubernetes API.
type Server struct {
	PKIDir, ReportScript string
	Node                 converge.Node
	// Download is set on a worker, which tries the masters' config server for components.
	Download func(context.Context, api.Component) (io.ReadCloser, error)
	// Registered lists the masters that a bootstrap machine has heard from.
	Registered func() []api.Peer
	// Peers is set on a master. Unless fresh is set, it may answer from its last list.
	Peers func(ctx context.Context, fresh bool) ([]revision.Peer, error)

	// installers has the CA of those who may change the node, and two during a rotation. A bootstrap machine has none.
	installers []*x509.Certificate
}

// Serve serves until ctx ends or it has been idle for a while.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	clients, err := pki.Journal.Pool(s.PKIDir)
	if err != nil {
		return err
	}
	if text, err := os.ReadFile(pki.NodeAPI.CertFile(s.PKIDir)); err == nil {
		if s.installers, err = cert.ParseCertsPEM(text); err != nil {
			return fmt.Errorf("%s: %w", pki.NodeAPI.CertFile(s.PKIDir), err)
		}
		clients.AppendCertsFromPEM(text)
	}
	var begun, ended atomic.Int64
	routes := s.routes()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			begun.Add(1)
			defer ended.Add(1)
			routes.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       10 * time.Second,
		// The port may be public, and a scanner must not fill the journal.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	config := &tls.Config{GetCertificate: s.certificate, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients, MinVersion: tls.VersionTLS13}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(tls.NewListener(netutil.LimitListener(listener, 512), config)) }()
	for {
		before := ended.Load()
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			return server.Close()
		case <-time.After(idleTime):
		}
		// During an attempt the next start might be of an agent that does not work.
		if begun.Load() == before && !s.Node.Busy() {
			// Shutdown lets a request finish that has only just come, but does not wait for a relay.
			err := server.Shutdown(ctx)
			for ctx.Err() == nil && begun.Load() != ended.Load() {
				time.Sleep(50 * time.Millisecond)
			}
			return err
		}
	}
}

// certificate reads the pair for each handshake, so that renewals count. Only a current master has one for revision.MasterName.
func (s Server) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	name := filepath.Join(s.PKIDir, filepath.Base(api.JournalPairFile))
	if hello.ServerName == revision.MasterName && !s.Node.Removed() {
		name = filepath.Join(s.PKIDir, filepath.Base(converge.ServingPairFile))
	}
	pair, err := tls.LoadX509KeyPair(name, name)
	return &pair, err
}

func (s Server) fromInstaller(r *http.Request) bool {
	return slices.ContainsFunc(r.TLS.VerifiedChains, func(chain []*x509.Certificate) bool {
		return slices.ContainsFunc(s.installers, chain[len(chain)-1].Equal)
	})
}

func (s Server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, part := range api.ReportParts {
		mux.HandleFunc("GET /"+part, s.report(part))
	}
	mux.HandleFunc("GET "+api.MastersPath, s.registered)
	mux.HandleFunc("GET "+api.FaultPath, fault)
	mux.Handle("GET "+revision.PeersPath, forInstallers(s, s.peers))
	mux.Handle("GET "+revision.StatePath, forInstallers(s, s.state))
	mux.Handle("POST "+revision.PlanPath, forInstallers(s, s.plan))
	mux.Handle("POST "+revision.StagePath, forInstallers(s, s.stage))
	mux.Handle("PUT "+revision.ComponentsPath+"{digest}", forInstallers(s, s.receive))
	mux.Handle("GET "+revision.RevisionsPath+"{name}", s.download(s.Node.OpenRevision))
	mux.Handle("GET "+revision.ComponentsPath+"{name}", s.download(s.Node.OpenComponent))
	mux.Handle("GET "+revision.SnapshotPath, s.guard(snapshot))
	mux.Handle("POST "+revision.SnapshotPath, forInstallers(s, keepSnapshot))
	mux.Handle("GET "+revision.SnapshotPath+"/{name}", s.download(etcd.OpenSnapshot))
	mux.Handle("POST "+revision.RestorePath+"{number}/{step}", forInstallers(s, s.restore))
	mux.Handle("GET "+revision.MembersPath, forInstallers(s, listMembers))
	mux.Handle("DELETE "+revision.MembersPath+"/{id}", forInstallers(s, removeMember))
	mux.Handle("PUT "+revision.InvitationPath, forInstallers(s, invite))
	mux.Handle("POST "+revision.LeavePath, forInstallers(s, s.leave))
	mux.Handle("POST "+revision.RebootPath+"{boot}", forInstallers(s, s.reboot))
	mux.Handle("POST "+revision.ApplyPath, forInstallers(s, s.order))
	mux.Handle("GET "+revision.ApplyPath+"/{number}", forInstallers(s, s.await))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			s.relay(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}
