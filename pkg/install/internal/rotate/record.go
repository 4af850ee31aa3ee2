package rotate

import (
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/manifests"
	"github.com/installer/installer/pkg/pki"
)

const recordID = "rotation"

// Step is one change to the cluster.
type Step int

// The steps of a rotation, in order.
const (
	TrustBoth Step = iota + 1
	IssueFromNew
	DropOld
)

// Action says what the step does to the credentials, for a plan.
func (s Step) Action() string {
	return map[Step]string{TrustBoth: "trust the new", IssueFromNew: "switch to the new", DropOld: "drop the old"}[s]
}

// Record is a rotation that has begun and not ended.
type Record struct {
	Number int64 `json:"number,omitempty"`
	Parts  Parts `json:"parts,omitempty"`
	// Step is the first that has not been verified.
	Step Step `json:"step,omitempty"`

	// Keys, Tokens and Password are the new ones.
	Keys     pki.Replacements `json:"keys,omitzero"`
	Tokens   graph.Tokens     `json:"tokens,omitempty"`
	Password string           `json:"password,omitempty"`
	// OldTokens has hashes. OldAdmin is the certificate of auth/kubeconfig, which the API must refuse in the end.
	OldTokens graph.Tokens `json:"oldTokens,omitempty"`
	OldAdmin  pki.Pair     `json:"oldAdmin,omitzero"`
}

// Running is false for the zero Record.
func (r Record) Running() bool { return r.Step != 0 }

// Read returns the zero Record if no rotation is under way.
func Read(store *asset.Store) (Record, error) { return asset.Recall[Record](store, recordID) }

// Save saves the record at once. From then on, installers that know of no rotation refuse the directory.
func Save(store *asset.Store, r Record) error {
	store.RaiseFormat()
	return asset.Remember(store, recordID, r)
}

// New makes the successors of some of a cluster's credentials.
func New(parts Parts, has graph.Credentials, now time.Time) (Record, error) {
	// The clock keeps the numbers of two copies of a directory apart.
	r := Record{Number: max(has.Keys.Rotation+1, now.Unix()), Parts: parts, Step: TrustBoth}
	next, err := pki.NewReplacements(r.Number, now)
	if err != nil {
		return r, err
	}
	if parts.Has(CAs) {
		r.Keys.Authorities = next.Authorities
	} else if parts.Has(Kubeconfig) {
		r.Keys.Authorities = map[pki.Authority]pki.Pair{pki.APIClients: next.Authorities[pki.APIClients]}
	}
	if parts.Has(Kubeconfig) {
		r.OldAdmin, err = has.Keys.Authorities[pki.APIClients].Issue(pki.Admin(), now)
	}
	if parts.Has(ServiceAccountKey) {
		r.Keys.ServiceAccount = next.ServiceAccount
	}
	if parts.Has(EncryptionKey) {
		r.Keys.Encryption = next.Encryption
	}
	if parts.Has(PoolTokens) {
		r.Tokens, r.OldTokens = graph.Tokens{}, graph.Tokens{}
		for pool, token := range has.Tokens {
			r.Tokens[pool], r.OldTokens[pool] = rand.Text(), api.HashToken(token)
		}
	}
	if parts.Has(KubeadminPassword) {
		var passwordErr error
		r.Password, passwordErr = manifests.NewKubeadminPassword(rand.Reader)
		err = errors.Join(err, passwordErr)
		// The API holds one password at a time, so there is nothing to prepare.
		if len(parts) == 1 {
			r.Step = DropOld
		}
	}
	return r, err
}

// Apply returns the credentials of the record's step, from those of that step or of any before it.
func (r Record) Apply(c graph.Credentials) (_ graph.Credentials, err error) {
	if c.Keys = c.Keys.TrustBoth(r.Number, r.Keys); r.Step == TrustBoth {
		return c, nil
	}
	if c.Keys, err = c.Keys.IssueFromNew(); err != nil {
		return c, err
	}
	c.Tokens = maps.Clone(c.Tokens)
	maps.Copy(c.Tokens, r.Tokens)
	if r.Password != "" {
		c.Password = r.Password
	}
	if r.Step == DropOld {
		c.Keys = c.Keys.DropOld()
	}
	return c, nil
}

// StandbyTokenHash is that of the token which a pool accepts besides its own, if it has one.
func (r Record) StandbyTokenHash(pool api.Pool) string {
	next, rotated := r.Tokens[pool.Name]
	switch {
	case !rotated || r.Step == DropOld || pool.TokenHash == "":
		return ""
	case pool.TokenHash == api.HashToken(next):
		return r.OldTokens[pool.Name]
	}
	return api.HashToken(next)
}
