// Package live changes a running cluster: its pools, its nodes' access, and which Nodes it has.
package live

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/watch"
)

const fieldManager = "openshift-install"

// Cluster is reached as its administrator.
type Cluster struct {
	log    logrus.FieldLogger
	client dynamic.Interface
}

// Connect sends no request.
func Connect(log logrus.FieldLogger, kubeconfig []byte) (*Cluster, error) {
	config, err := watch.Config(kubeconfig)
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	return &Cluster{log, client}, err
}

// Shape is the part of the install-config that a running cluster follows.
type Shape struct {
	Pools  []api.Pool
	Access api.Access
}

func core(resource string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Version: "v1", Resource: resource}
}

// Publish gives the cluster a shape, and applies the objects that go with it.
func (c *Cluster) Publish(ctx context.Context, shape Shape, objects []api.Manifest) error {
	// First, so that the ClusterVersion is Progressing before any node is missed, and so that Settle knows of the change.
	if err := c.setVersionField(ctx, api.PoolsField, api.Revision(shape.Pools)); err != nil {
		return err
	}
	for _, manifest := range objects {
		if err := c.apply(ctx, manifest.Object); err != nil {
			return fmt.Errorf("%s: %w", manifest.Source, err)
		}
	}
	if err := applySecret(ctx, c, api.AccessSecret, api.AccessKey, shape.Access); err != nil {
		return err
	}
	return applySecret(ctx, c, api.PoolsSecret, api.PoolsKey, shape.Pools)
}

// Settle ends a change, or undoes one that was given up. Of the Nodes that
// were drained, it deletes those whose machines are gone and opens the others again.
func (c *Cluster) Settle(ctx context.Context, shape Shape, stays func(Node) (bool, error)) error {
	version, err := c.client.Resource(api.ConfigResource("clusterversions")).Get(ctx, api.ClusterVersionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	if revision, _, _ := unstructured.NestedString(version.Object, "spec", api.PoolsField); revision == "" {
		return nil
	}
	if err := c.Publish(ctx, shape, nil); err != nil {
		return err
	}
	nodes, err := c.Nodes(ctx)
	for _, node := range nodes {
		if node.Leaving {
			if err := c.settleNode(ctx, node, stays); err != nil {
				return err
			}
		}
	}
	return err
}

// Recheck has the ClusterVersion be Progressing until every probe has passed again.
func (c *Cluster) Recheck(ctx context.Context) error {
	return c.setVersionField(ctx, "restartedAt", time.Now().UTC().Format(time.RFC3339))
}

func (c *Cluster) setVersionField(ctx context.Context, field, value string) error {
	patch := fmt.Appendf(nil, `{"spec": {%q: %q}}`, field, value)
	_, err := c.client.Resource(api.ConfigResource("clusterversions")).
		Patch(ctx, api.ClusterVersionName, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}

func applySecret[T api.Access | []api.Pool](ctx context.Context, c *Cluster, name, key string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.apply(ctx, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": %q, "namespace": %q}, "data": {%q: %q}}`,
		name, metav1.NamespaceSystem, key, base64.StdEncoding.EncodeToString(text)))
}

func (c *Cluster) apply(ctx context.Context, text []byte) error {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(text); err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	_, err := c.client.Resource(resource).Namespace(object.GetNamespace()).
		Apply(ctx, object.GetName(), &object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}

// Expiries returns, for each master, the first of its certificates to end.
func (c *Cluster) Expiries(ctx context.Context) ([]api.Expiry, error) {
	published, err := c.client.Resource(core("configmaps")).Namespace(metav1.NamespaceSystem).Get(ctx, api.CertificatesConfigMap, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	masters, _, err := unstructured.NestedStringMap(published.Object, "data")
	var firsts []api.Expiry
	for _, master := range slices.Sorted(maps.Keys(masters)) {
		var leaves []api.Expiry
		if json.Unmarshal([]byte(masters[master]), &leaves) == nil && len(leaves) > 0 {
			first := slices.MinFunc(leaves, func(a, b api.Expiry) int { return a.NotAfter.Compare(b.NotAfter) })
			first.Name = "the leaves of " + master
			firsts = append(firsts, first)
		}
	}
	return firsts, err
}
