package live

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/installer/installer/internal/poolsecret"
	"github.com/installer/installer/pkg/api"
)

// Pools returns the pools as the cluster has them, or nil if their Secret is gone or damaged.
func (c *Cluster) Pools(ctx context.Context) ([]api.Pool, error) {
	data, err := c.secretData(ctx, "reading the pools", api.PoolsSecret)
	pools, _ := poolsecret.Decode(data)
	return pools, err
}

// secretData is empty for a Secret that does not exist.
func (c *Cluster) secretData(ctx context.Context, what, name string) (data map[string][]byte, err error) {
	err = c.Retry(ctx, what, func(ctx context.Context) error {
		secret, err := c.Kube.CoreV1().Secrets(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			data = secret.Data
		}
		return ignoreNotFound(err)
	})
	return data, err
}

// PublishPools gives the masters the pools' sizes, labels and taints, and the revisions for workers that come later.
func (c *Cluster) PublishPools(ctx context.Context, pools []api.Pool) error {
	data, err := poolsecret.Encode(pools)
	if err != nil {
		return err
	}
	// First, so that the ClusterVersion is Progressing before any node is missed.
	if err := c.setVersionField(ctx, api.PoolsField, api.Revision(pools)); err != nil {
		return err
	}
	return c.putSecret(ctx, api.PoolsSecret, data)
}

func (c *Cluster) putSecret(ctx context.Context, name string, data map[string][]byte) error {
	secret := applycore.Secret(name, metav1.NamespaceSystem).WithData(data)
	return c.Retry(ctx, "writing the Secret "+name, func(ctx context.Context) error {
		_, err := c.Kube.CoreV1().Secrets(metav1.NamespaceSystem).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
		return err
	})
}

// Access reads the Secret from which agents without a node API take SSH keys and the pull secret. It may not exist.
func (c *Cluster) Access(ctx context.Context) ([]byte, error) {
	data, err := c.secretData(ctx, "reading the Secret "+api.AccessSecret, api.AccessSecret)
	return data[api.AccessKey], err
}

// PutAccess writes that Secret again.
func (c *Cluster) PutAccess(ctx context.Context, access []byte) error {
	return c.putSecret(ctx, api.AccessSecret, map[string][]byte{api.AccessKey: access})
}

// DeleteAccess removes it.
func (c *Cluster) DeleteAccess(ctx context.Context) error {
	return c.Retry(ctx, "deleting the Secret "+api.AccessSecret, func(ctx context.Context) error {
		return ignoreNotFound(c.Kube.CoreV1().Secrets(metav1.NamespaceSystem).Delete(ctx, api.AccessSecret, metav1.DeleteOptions{}))
	})
}

// Recheck has the ClusterVersion be Progressing until every probe has passed again.
func (c *Cluster) Recheck(ctx context.Context) error {
	return c.setVersionField(ctx, "restartedAt", time.Now().UTC().Format(time.RFC3339Nano))
}

func (c *Cluster) setVersionField(ctx context.Context, field, value string) error {
	return c.patchVersion(ctx, fmt.Appendf(nil, `{"spec": {%q: %q}}`, field, value))
}

func (c *Cluster) patchVersion(ctx context.Context, patch []byte) error {
	return c.Retry(ctx, "updating the ClusterVersion", func(ctx context.Context) error {
		_, err := c.Dynamic.Resource(api.ConfigResource("clusterversions")).
			Patch(ctx, api.ClusterVersionName, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		return ignoreNotFound(err) // the masters make it, and probe everything before they report there
	})
}
