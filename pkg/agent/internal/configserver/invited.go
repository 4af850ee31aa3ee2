package configserver

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

// ErrNotInvited is the answer to any token but that of an open invitation.
var ErrNotInvited = errors.New("the token is spent, has expired, or belongs to another cluster")

// Invitations is how a running cluster takes a new master.
type Invitations interface {
	// Use succeeds once for the token of an invitation.
	Use(ctx context.Context, token string) error
	// Joining reports whether a machine has used one.
	Joining(ctx context.Context) bool
}

// Invited is what a master needs to serve a new one.
type Invited struct {
	Invitations
	// Revision reads this master's own.
	Revision func() (revision.Revision, error)
}

func (s *Server) invitedConfig(w http.ResponseWriter, r *http.Request) {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		http.Error(w, "a role token is needed", http.StatusUnauthorized)
		return
	}
	own, err := s.Invited.Revision()
	var config []byte
	if err == nil {
		config, err = firstBoot(api.Pool{Name: api.MasterPool, Config: []byte(own)}, s.Bootstrap, token)
	}
	if err == nil {
		err = s.Invited.Use(r.Context(), token)
	}
	switch {
	case errors.Is(err, ErrNotInvited):
		s.Log.Warnf("Refused the masters' config to %s", r.RemoteAddr)
		http.Error(w, err.Error(), http.StatusForbidden)
	case err != nil:
		s.Log.Warnf("Reading the invitation: %v", err)
		http.Error(w, "the invitation cannot be read now", http.StatusServiceUnavailable)
	default:
		markAuthenticated(r.Context())
		s.Log.Infof("Serving the masters' config to %s, which was invited", r.RemoteAddr)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(config)
	}
}

// orInvited serves the release to a master that joins, and leaves other requests to others.
func (s *Server) orInvited(others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := []byte(r.Header.Get("Authorization"))
		if s.ReleaseToken == "" || subtle.ConstantTimeCompare(given, []byte("Bearer "+s.ReleaseToken)) != 1 || s.Invited != nil && !s.Invited.Joining(r.Context()) {
			others.ServeHTTP(w, r)
			return
		}
		markAuthenticated(r.Context())
		s.release(progressWriter{w}, r, api.Pool{Name: api.MasterPool})
	})
}
