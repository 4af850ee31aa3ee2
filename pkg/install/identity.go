package install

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

// identity tells a cluster from every other. The infra ID follows the
// cluster's name; the random parts last until the cluster is destroyed.
type identity struct {
	ClusterID string `json:"clusterID"`
	InfraID   string `json:"infraID"`
	Suffix    string `json:"suffix"`
}

func (id identity) named(clusterName string) identity {
	if id.ClusterID == "" {
		id = identity{ClusterID: uuid.NewString(), Suffix: randomSuffix()}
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

// tokens has the role token of each pool, by the pool's name.
type tokens map[string]string

// defineIdentity defines all that is random.
func (a *assets) defineIdentity() {
	a.identity = asset.Observe(a.Graph, identityID, func(in *asset.Inputs) asset.Look[identity] {
		config := a.config.In(in)
		return func(_ context.Context, earlier identity) (identity, error) {
			return earlier.named(config.Metadata.Name), nil
		}
	})
	a.password = asset.Keep(a.Graph, passwordID, func(*asset.Inputs) asset.Generate[string] {
		return func() (string, error) { return manifests.NewKubeadminPassword(rand.Reader) }
	})
	a.keys = asset.Keep(a.Graph, keysID, func(*asset.Inputs) asset.Generate[pki.Keys] {
		return func() (pki.Keys, error) { return pki.Generate(time.Now()) }
	})
	a.tokens = asset.Observe(a.Graph, tokensID, func(in *asset.Inputs) asset.Look[tokens] {
		config := a.config.In(in)
		return func(_ context.Context, earlier tokens) (tokens, error) { return earlier.covering(config), nil }
	})
	a.admin = asset.Keep(a.Graph, adminID, func(in *asset.Inputs) asset.Generate[pki.Pair] {
		keys := a.keys.In(in)
		return func() (pki.Pair, error) { return keys.Authorities[pki.APIClients].Issue(pki.Admin(), time.Now()) }
	})
	a.configServer = asset.Keep(a.Graph, configServerID, func(in *asset.Inputs) asset.Generate[pki.Pair] {
		keys, domain := a.keys.In(in), a.domain.In(in)
		return func() (pki.Pair, error) {
			return keys.Authorities[pki.Root].Issue(pki.ConfigServer(*domain), time.Now())
		}
	})
	a.journal = asset.Keep(a.Graph, "journal-certificate", func(in *asset.Inputs) asset.Generate[pki.Pair] {
		keys := a.keys.In(in)
		return func() (pki.Pair, error) {
			return keys.Authorities[pki.Journal].Issue(pki.JournalServer(api.JournalName), time.Now())
		}
	})
}

// covering adds a token for each pool that has none.
func (t tokens) covering(config *installconfig.Config) tokens {
	if t == nil {
		t = tokens{}
	}
	for _, pool := range pools(config) {
		if t[pool.Name] == "" {
			t[pool.Name] = rand.Text()
		}
	}
	return t
}
