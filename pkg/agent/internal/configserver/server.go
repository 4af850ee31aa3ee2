// Package configserver gives machines their config, the release and a way into the cluster,
// each against a role token.
package configserver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/net/netutil"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// JoinerGroup is the group of the credentials that the server hands out.
const JoinerGroup = "cluster-agent:joiners"

const credentialLifetime = 15 * time.Minute

// Server is a config server. Ignition gives up on any 4xx, so whatever it cannot answer yet is a 503.
type Server struct {
	Log logrus.FieldLogger
	// Pools returns nil until the pools are known.
	Pools      func() []api.Pool
	Release    api.Release
	ReleaseDir string
	// Signer is the CA of the API's clients.
	Signer pki.Pair
	// Certificate is the server's own.
	Certificate tls.Certificate

	// Register, if set, takes the requests of clients that Masters vouches for.
	Register http.Handler
	Masters  *x509.CertPool
	// Bootstrap is this machine's address, at which the masters that it serves register.
	Bootstrap netip.Addr
	// Progress is set on the bootstrap machine, and Invited on a master.
	Progress func(context.Context) api.Progress
	Invited  *Invited
	// Fault, if set, takes what a machine says about why it cannot join.
	Fault func(ctx context.Context, text string) error
	// ReleaseToken is the one in the masters' revision, where new masters boot with another.
	// It is good for the release alone, and on a master only while one joins.
	ReleaseToken string

	draining atomic.Bool
	visits   visits
}

// Drain makes the health check fail, so that balancers look elsewhere.
func (s *Server) Drain() { s.draining.Store(true) }

// Serve serves until ctx ends, and then lets the requests under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	waiting := &anonymousConns{limit: mostAnonymous}
	server := &http.Server{
		ConnContext:       waiting.add,
		ConnState:         waiting.removeClosed,
		Handler:           s.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      stallTime,
		IdleTimeout:       30 * time.Second,
		MaxHeaderBytes:    8 << 10,
		ErrorLog:          log.New(errorLog{s.Log, &s.visits}, "", 0),
	}
	config := &tls.Config{Certificates: []tls.Certificate{s.Certificate}, MinVersion: tls.VersionTLS12}
	if s.Register != nil {
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, s.Masters
	}
	failed := make(chan error, 1)
	go func() {
		failed <- server.Serve(tls.NewListener(netutil.LimitListener(listener, mostConnections), config))
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	// A download that outlasts the grace is cut, and its machine fetches it from another server.
	_ = server.Shutdown(grace)
	return server.Close()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /config/{pool}", s.withToken(s.config))
	mux.Handle("GET /release/{file}", s.orInvited(s.withToken(s.release)))
	mux.Handle("GET /"+publishedPath, s.withToken(s.published))
	mux.Handle("GET /"+publishedPath+"/{id}", s.withToken(s.revision))
	mux.Handle("POST /credential", s.withToken(s.credential))
	mux.HandleFunc("POST /register", s.register)
	if s.Invited != nil {
		mux.HandleFunc("GET /config/"+api.MasterPool, s.invitedConfig)
	}
	if s.Fault != nil {
		mux.Handle("POST /"+faultPath, s.withToken(s.fault))
	}
	if s.Progress != nil {
		mux.Handle("GET "+api.ProgressPath, s.withToken(s.progress))
	}
	return mux
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	switch {
	case s.draining.Load():
		http.Error(w, "draining", http.StatusServiceUnavailable)
	case s.Pools() == nil:
		http.Error(w, "the role configs are not known yet", http.StatusServiceUnavailable)
	}
}

func (s *Server) withToken(next func(http.ResponseWriter, *http.Request, api.Pool)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !ok {
			http.Error(w, "a role token is needed", http.StatusUnauthorized)
			return
		}
		pools := s.Pools()
		if pools == nil {
			http.Error(w, "the role configs are not known yet", http.StatusServiceUnavailable)
			return
		}
		i := slices.IndexFunc(pools, func(p api.Pool) bool { return accepts(p, token) })
		if i < 0 {
			s.Log.Warnf("Refused an unknown or spent token from %s", r.RemoteAddr)
			s.visits.refused("a machine came with a token that is spent, or another cluster's")
			http.Error(w, "the token is spent, or belongs to another cluster", http.StatusForbidden)
			return
		}
		markAuthenticated(r.Context())
		next(progressWriter{w}, r, pools[i])
	})
}

func (s *Server) config(w http.ResponseWriter, r *http.Request, pool api.Pool) {
	if r.PathValue("pool") != pool.Name {
		http.Error(w, "the token is for another role", http.StatusForbidden)
		return
	}
	config, err := firstBoot(pool, s.Bootstrap, "")
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.Log.Infof("Serving the %s config to %s", pool.Name, r.RemoteAddr)
	if pool.Name == api.MasterPool {
		s.visits.servedMaster()
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(config)
}

func (s *Server) progress(w http.ResponseWriter, r *http.Request, _ api.Pool) {
	_ = json.NewEncoder(w).Encode(s.Progress(r.Context()))
}

// credential certifies the caller's key for just long enough to ask for a node certificate.
func (s *Server) credential(w http.ResponseWriter, r *http.Request, pool api.Pool) {
	der, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 4<<10))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	key, err := x509.ParsePKIXPublicKey(der)
	if err != nil {
		http.Error(w, "the body must be a public key in DER", http.StatusBadRequest)
		return
	}
	leaf := pki.Leaf{Name: "cluster-agent:joiner:" + pool.Name, Groups: []string{JoinerGroup}, Client: true, Lifetime: credentialLifetime}
	cert, err := s.Signer.Sign(leaf, key, time.Now())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(cert)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	if s.Register == nil || len(r.TLS.VerifiedChains) == 0 {
		http.Error(w, "masters register with their etcd certificate", http.StatusForbidden)
		return
	}
	s.Register.ServeHTTP(w, r)
}
