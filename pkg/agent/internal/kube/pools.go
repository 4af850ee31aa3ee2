package kube

import (
	"context"
	"encoding/json"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/pkg/api"
)

// Owned is how the agent applies what it owns.
var Owned = metav1.ApplyOptions{FieldManager: "cluster-agent", Force: true}

// PublishPools hands the pools over to the masters.
func (c Client) PublishPools(ctx context.Context, pools []api.Pool) error {
	text, err := json.Marshal(pools)
	if err != nil {
		return err
	}
	secret := applycore.Secret(api.PoolsSecret, metav1.NamespaceSystem).WithData(map[string][]byte{api.PoolsKey: text})
	_, err = c.CoreV1().Secrets(metav1.NamespaceSystem).Apply(ctx, secret, Owned)
	return err
}

// WatchPools returns a function that gives the published pools, or nil while there are none.
func (c Client) WatchPools(ctx context.Context, changed ...chan struct{}) (func() []api.Pool, error) {
	return watchSecret[[]api.Pool](ctx, c, api.PoolsSecret, api.PoolsKey, changed)
}

// WatchAccess returns a function that gives the published access, or nil while the install-config's first one holds.
func (c Client) WatchAccess(ctx context.Context, changed ...chan struct{}) (func() *api.Access, error) {
	return watchSecret[*api.Access](ctx, c, api.AccessSecret, api.AccessKey, changed)
}

func watchSecret[T []api.Pool | *api.Access](ctx context.Context, c Client, name, key string, changed []chan struct{}) (func() T, error) {
	source := cache.NewListWatchFromClient(c.CoreV1().RESTClient(), "secrets", metav1.NamespaceSystem, fields.OneTermEqualSelector("metadata.name", name))
	secrets, err := NewWatch(ctx, source, &corev1.Secret{}, changed...)
	// Every request to a config server asks, and the pools can be a megabyte.
	var (
		mu      sync.Mutex
		version string
		value   T
	)
	return func() T {
		mu.Lock()
		defer mu.Unlock()
		found := secrets.List()
		if len(found) == 0 {
			return nil
		}
		if found[0].ResourceVersion != version {
			version, value = found[0].ResourceVersion, nil
			if json.Unmarshal(found[0].Data[key], &value) != nil {
				value = nil
			}
		}
		return value
	}, err
}
