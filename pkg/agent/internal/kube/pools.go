package kube

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/internal/poolsecret"
	"github.com/installer/installer/pkg/api"
)

// Owned is how the agent applies what it owns.
var Owned = metav1.ApplyOptions{FieldManager: "cluster-agent", Force: true}

// PublishPools hands the pools over to the masters.
func (c Client) PublishPools(ctx context.Context, pools []api.Pool) error {
	data, err := poolsecret.Encode(pools)
	if err != nil {
		return err
	}
	secret := applycore.Secret(api.PoolsSecret, metav1.NamespaceSystem).WithData(data)
	_, err = c.CoreV1().Secrets(metav1.NamespaceSystem).Apply(ctx, secret, Owned)
	return err
}

// WatchPools returns a function that gives the published pools, or nil while there are none.
func (c Client) WatchPools(ctx context.Context, changed ...chan struct{}) (func() []api.Pool, error) {
	published, err := c.WatchPublishedPools(ctx, changed...)
	return func() []api.Pool { return published().List }, err
}

// PublishedPools is the content of api.PoolsSecret.
type PublishedPools struct {
	List []api.Pool
	// Hash is of the published JSON, so fields that this agent does not know count too. api.PoolsField names it.
	Hash string
}

// WatchPublishedPools is WatchPools with the hash.
func (c Client) WatchPublishedPools(ctx context.Context, changed ...chan struct{}) (func() PublishedPools, error) {
	source := cache.NewListWatchFromClient(c.CoreV1().RESTClient(), "secrets", metav1.NamespaceSystem, fields.OneTermEqualSelector("metadata.name", api.PoolsSecret))
	secrets, err := NewWatch(ctx, source, &corev1.Secret{}, changed...)
	// Every request to a config server asks, and the pools can be a megabyte.
	var (
		mu      sync.Mutex
		version string
		pools   PublishedPools
	)
	return func() PublishedPools {
		mu.Lock()
		defer mu.Unlock()
		found := secrets.List()
		if len(found) == 0 {
			return PublishedPools{}
		}
		if found[0].ResourceVersion != version {
			version, pools = found[0].ResourceVersion, parsePools(found[0].Data)
		}
		return pools
	}, err
}

func parsePools(data map[string][]byte) PublishedPools {
	pools, text := poolsecret.Decode(data)
	if pools == nil {
		return PublishedPools{}
	}
	sum := sha256.Sum256(text)
	return PublishedPools{List: pools, Hash: hex.EncodeToString(sum[:8])}
}
