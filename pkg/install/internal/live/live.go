// Package live changes a running cluster: its pools, its nodes' access, and which Nodes it has.
package live

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	// Objects are all the manifests. Only those of files that a change names are applied.
	Objects []api.Manifest
}

func core(resource string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Version: "v1", Resource: resource}
}

// changingAnnotation, on the ClusterVersion, lists the files that an unfinished change has applied.
const changingAnnotation = "machine.openshift.io/changing"

func (c *Cluster) versions() dynamic.ResourceInterface {
	return c.client.Resource(api.ConfigResource("clusterversions"))
}

func changing(version *unstructured.Unstructured) []string {
	return strings.FieldsFunc(version.GetAnnotations()[changingAnnotation], func(r rune) bool { return r == '\n' })
}

// Publish gives the cluster a shape, and applies the objects of the files that changed with it.
func (c *Cluster) Publish(ctx context.Context, shape Shape, changed []string) error {
	version, err := c.versions().Get(ctx, api.ClusterVersionName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	changed = slices.Compact(slices.Sorted(slices.Values(append(changing(version), changed...))))
	list, err := json.Marshal(strings.Join(changed, "\n"))
	if err != nil {
		return err
	}
	// First, so that the ClusterVersion is Progressing before any node is missed, and so that Settle knows of the change.
	err = c.patchVersion(ctx, fmt.Sprintf(`{"metadata": {"annotations": {%q: %s}}, "spec": {%q: %q}}`, changingAnnotation, list, api.PoolsField, api.Revision(shape.Pools)))
	if err != nil {
		return err
	}
	for _, manifest := range shape.Objects {
		if !slices.Contains(changed, manifest.Source) {
			continue
		}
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
	version, err := c.versions().Get(ctx, api.ClusterVersionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	if _, open := version.GetAnnotations()[changingAnnotation]; !open {
		return nil
	}
	if err := c.Publish(ctx, shape, nil); err != nil {
		return err
	}
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if node.Leaving {
			if err := c.settleNode(ctx, node, stays); err != nil {
				return err
			}
		}
	}
	return c.patchVersion(ctx, fmt.Sprintf(`{"metadata": {"annotations": {%q: null}}}`, changingAnnotation))
}

// Recheck has the ClusterVersion be Progressing until every probe has passed again.
func (c *Cluster) Recheck(ctx context.Context) error {
	return c.patchVersion(ctx, fmt.Sprintf(`{"spec": {"restartedAt": %q}}`, time.Now().UTC().Format(time.RFC3339)))
}

func (c *Cluster) patchVersion(ctx context.Context, patch string) error {
	_, err := c.versions().Patch(ctx, api.ClusterVersionName, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: fieldManager})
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
