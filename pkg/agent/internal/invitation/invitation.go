// Package invitation lets one new master into a running cluster. The record lies in etcd beside the
// API's data, so no right in Kubernetes can read or write it.
package invitation

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
)

const key = "/cluster-agent/invitation"

type record struct {
	TokenHash string    `json:"tokenHash"`
	Expires   time.Time `json:"expires"`
	// Served is set once the config has been given out, and Master once a machine has registered.
	Served bool          `json:"served,omitempty"`
	Master host.Identity `json:"master,omitzero"`
}

func (r record) open(now time.Time) bool { return r.TokenHash != "" && now.Before(r.Expires) }

func (r *record) serve(token string, now time.Time) error {
	if !r.open(now) || r.TokenHash != api.HashToken(token) || r.Served {
		return configserver.ErrNotInvited
	}
	r.Served = true
	return nil
}

func (r *record) register(token string, master host.Identity, now time.Time) error {
	if !r.open(now) || r.TokenHash != api.HashToken(token) || !r.Served || r.Master != (host.Identity{}) && r.Master != master {
		return configserver.ErrNotInvited
	}
	r.Master = master
	return nil
}

// Keeper is a master's access to the record. It is a configserver.Invitations.
type Keeper struct {
	// MembersFile lists the masters to ask.
	MembersFile string
}

func (k Keeper) read(ctx context.Context) (quorum etcd.Quorum, r record, version int64, err error) {
	masters, err := members.Load(k.MembersFile)
	if err != nil {
		return quorum, r, 0, err
	}
	if quorum, err = etcd.Reach(ctx, masters); err != nil {
		return quorum, r, 0, err
	}
	value, err := quorum.Get(ctx, key)
	if err == nil && value.Version != 0 {
		err = json.Unmarshal(value.Data, &r)
	}
	return quorum, r, value.Version, err
}

func (k Keeper) update(ctx context.Context, change func(*record) error) (etcd.Quorum, error) {
	quorum, before, version, err := k.read(ctx)
	if err != nil {
		return quorum, err
	}
	r := before
	if err := change(&r); err != nil || r == before {
		return quorum, err
	}
	text, err := json.Marshal(r)
	if err != nil {
		return quorum, err
	}
	return quorum, quorum.Put(ctx, key, etcd.Value{Data: text, Version: version})
}

// Put replaces the invitation.
func (k Keeper) Put(ctx context.Context, invitation revision.Invitation) error {
	_, err := k.update(ctx, func(r *record) error {
		*r = record{TokenHash: invitation.TokenHash, Expires: time.Now().Add(invitation.Lifetime)}
		return nil
	})
	return err
}

// Use succeeds once for the invitation's token.
func (k Keeper) Use(ctx context.Context, token string) error {
	_, err := k.update(ctx, func(r *record) error { return r.serve(token, time.Now()) })
	return err
}

// Joining reports whether a machine has fetched the config, and may need the release.
func (k Keeper) Joining(ctx context.Context) bool {
	_, r, _, err := k.read(ctx)
	return err == nil && r.open(time.Now()) && r.Served
}

// ServeHTTP adds the invited machine as a learner, and gives it the members.
func (k Keeper) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	master, ok := members.ReadRequest(w, request)
	if !ok {
		return
	}
	token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	quorum, err := k.update(request.Context(), func(r *record) error { return r.register(token, master, time.Now()) })
	if err == nil {
		err = quorum.AddLearner(request.Context(), master)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	_ = json.NewEncoder(w).Encode(append(etcd.Voters(quorum.Members), master))
}
