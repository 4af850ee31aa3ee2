package kube

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/installer/installer/pkg/api"
)

// After bootstrap, role configs, token hashes and expected counts live in this Secret of kube-system.
const (
	poolsSecret = "machine-pools"
	poolsKey    = "pools.json"
)

// Owned is how the agent applies what it owns.
var Owned = metav1.ApplyOptions{FieldManager: "cluster-agent", Force: true}

// PublishPools hands the pools over to the masters.
func (c Client) PublishPools(ctx context.Context, pools []api.Pool) error {
	text, err := json.Marshal(pools)
	if err != nil {
		return err
	}
	secret := applycore.Secret(poolsSecret, metav1.NamespaceSystem).WithData(map[string][]byte{poolsKey: text})
	_, err = c.CoreV1().Secrets(metav1.NamespaceSystem).Apply(ctx, secret, Owned)
	return err
}

// WatchPools returns a function that gives the published pools, or nil while there are none.
func (c Client) WatchPools(ctx context.Context) (func() []api.Pool, error) {
	source := cache.NewListWatchFromClient(c.CoreV1().RESTClient(), "secrets", metav1.NamespaceSystem, fields.OneTermEqualSelector("metadata.name", poolsSecret))
	secrets, err := NewWatch(ctx, source, &corev1.Secret{})
	return func() []api.Pool {
		var pools []api.Pool
		for _, secret := range secrets.List() {
			if json.Unmarshal(secret.Data[poolsKey], &pools) != nil {
				return nil
			}
		}
		return pools
	}, err
}
