package graph

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
	"github.com/installer/installer/pkg/pki"
)

// Identity tells a cluster from every other. The infra ID follows the
// cluster's name; the random parts last until the cluster is destroyed.
type Identity struct {
	ClusterID string `json:"clusterID"`
	InfraID   string `json:"infraID"`
	Suffix    string `json:"suffix"`
}

func (id Identity) named(clusterName string) Identity {
	if id.ClusterID == "" {
		id = Identity{ClusterID: uuid.NewString(), Suffix: randomSuffix()}
	}
	id.InfraID = infraPrefix(clusterName) + "-" + id.Suffix
	return id
}

var separators = regexp.MustCompile(`[^A-Za-z0-9]+`)

func infraPrefix(clusterName string) string {
	const longest = 21
	prefix := separators.ReplaceAllString(clusterName, "-")
	return strings.TrimSuffix(prefix[:min(len(prefix), longest)], "-")
}

func randomSuffix() string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789" // spells no word
	suffix := make([]byte, 5)
	for i := range suffix {
		suffix[i] = alphabet[mathrand.N(len(alphabet))]
	}
	return string(suffix)
}

// Tokens has the role token of each pool, by the pool's name.
type Tokens map[string]string

// defineIdentity defines all that is random.
func (a *Assets) defineIdentity() {
	a.Identity = asset.Observe(a.Graph, IdentityID, func(in *asset.Inputs) asset.Look[Identity] {
		config := a.Config.In(in)
		return func(_ context.Context, earlier Identity) (Identity, error) {
			return earlier.named(config.Metadata.Name), nil
		}
	})
	a.password = asset.Observe(a.Graph, PasswordID, func(*asset.Inputs) asset.Look[string] {
		return func(_ context.Context, earlier string) (string, error) {
			switch {
			case a.Outside.rotated != nil:
				return a.Outside.rotated.Password, nil
			case earlier != "":
				return earlier, nil
			}
			return manifests.NewKubeadminPassword(rand.Reader)
		}
	})
	a.Keys = asset.Observe(a.Graph, KeysID, func(*asset.Inputs) asset.Look[pki.Keys] {
		return func(_ context.Context, earlier pki.Keys) (pki.Keys, error) {
			switch {
			case a.Outside.rotated != nil:
				return a.Outside.rotated.Keys, nil
			case earlier.Authorities == nil:
				return pki.Generate(time.Now())
			}
			return earlier, earlier.AddMissingAuthorities(time.Now())
		}
	})
	a.Tokens = asset.Observe(a.Graph, TokensID, func(in *asset.Inputs) asset.Look[Tokens] {
		config := a.Config.In(in)
		return func(_ context.Context, earlier Tokens) (Tokens, error) {
			if a.Outside.rotated != nil {
				earlier = a.Outside.rotated.Tokens
			}
			return earlier.covering(config), nil
		}
	})
	a.admin = asset.Keep(a.Graph, AdminID, func(in *asset.Inputs) asset.Generate[pki.Pair] {
		keys := a.Keys.In(in)
		return func() (pki.Pair, error) { return keys.Authorities[pki.APIClients].Issue(pki.Admin(), time.Now()) }
	})
	a.ConfigServer = asset.Keep(a.Graph, ConfigServerID, func(in *asset.Inputs) asset.Generate[pki.Pair] {
		keys, domain := a.Keys.In(in), a.domain.In(in)
		return func() (pki.Pair, error) {
			return keys.Authorities[pki.Root].Issue(pki.ConfigServer(*domain), time.Now())
		}
	})
	a.Journal = asset.Keep(a.Graph, journalID, func(in *asset.Inputs) asset.Generate[pki.Pair] {
		keys := a.Keys.In(in)
		return func() (pki.Pair, error) {
			return keys.Authorities[pki.Journal].Issue(pki.JournalServer(api.JournalName), time.Now())
		}
	})
}

// covering adds a token for each pool that has none.
func (t Tokens) covering(config *installconfig.Config) Tokens {
	if t == nil {
		t = Tokens{}
	}
	for _, pool := range Pools(config) {
		if t[pool.Name] == "" {
			t[pool.Name] = rand.Text()
		}
	}
	return t
}
