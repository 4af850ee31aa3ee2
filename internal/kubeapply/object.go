package kubeapply

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/pkg/api"
)

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	secretKind     = schema.GroupKind{Kind: "Secret"}
	jobKind        = schema.GroupKind{Group: "batch", Kind: "Job"}
	storageKind    = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// neverPruned gives, for each kind that is left in the cluster when its manifest goes, the reason.
var neverPruned = map[schema.GroupKind]string{
	namespaceKind:                   "deleting it would delete all that it holds",
	definitionKind:                  "deleting it would delete every object of its kind",
	{Kind: "PersistentVolumeClaim"}: "deleting it could delete its data",
	{Kind: "Node"}:                  "it belongs to a machine",
	{Group: "config.openshift.io", Kind: "ClusterVersion"}: "the cluster reports its health there",
}

// ref names an object in a way that does not depend on its API version or its file.
type ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r ref) groupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

func (r ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// isToken reports whether deleting the object revokes a credential, as with the kubeadmin password.
func (r ref) isToken() bool {
	return r.groupKind() == secretKind && r.Namespace == metav1.NamespaceSystem && strings.HasPrefix(r.Name, "bootstrap-token-")
}

// object is a parsed manifest, with the entry that the inventory gets once it is applied.
type object struct {
	entry
	content *unstructured.Unstructured
}

// parse orders the manifests so that most go in at the first try.
func parse(manifests []api.Manifest) ([]object, error) {
	objects := make([]object, len(manifests))
	for i, manifest := range manifests {
		content := &unstructured.Unstructured{}
		if content.UnmarshalJSON(manifest.Object) != nil {
			return nil, fmt.Errorf("%s holds no Kubernetes object", manifest.Source)
		}
		// A manifest exported from another cluster carries that cluster's bookkeeping.
		content.SetResourceVersion("")
		content.SetUID("")
		content.SetManagedFields(nil)

		kind := content.GroupVersionKind()
		o := object{content: content, entry: entry{
			ref:    ref{Group: kind.Group, Kind: kind.Kind, Namespace: content.GetNamespace(), Name: content.GetName()},
			Source: manifest.Source,
			Digest: digest(content.Object),
		}}
		if o.groupKind() == jobKind {
			template, _, _ := unstructured.NestedFieldNoCopy(content.Object, "spec", "template")
			o.JobTemplate = digest(template)
		}
		objects[i] = o
	}
	// Other kinds rank zero, and keep the order of their files.
	// A claim that is older than the default StorageClass gets it later, which the scheduler can miss for five minutes.
	rank := map[schema.GroupKind]int{definitionKind: -2, namespaceKind: -1, storageKind: -1}
	slices.SortStableFunc(objects, func(x, y object) int { return cmp.Compare(rank[x.groupKind()], rank[y.groupKind()]) })
	return objects, nil
}

// digest hashes decoded JSON, so the layout of a file and the order of its keys do not count.
func digest(value any) string {
	text, _ := json.Marshal(value) // what was decoded can be encoded
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// mustStayDeleted reports whether o, which is not in the cluster, is a revoked token or a Job that has run.
func (o object) mustStayDeleted(recorded entry) bool {
	return recorded.Digest != "" && (o.isToken() || o.groupKind() == jobKind && o.JobTemplate == recorded.JobTemplate)
}

// distinct keeps, of several manifests of one object, the last.
func distinct(objects []object, served kinds) []object {
	last := make(map[ref]int, len(objects))
	for i, o := range objects {
		last[served.key(o.ref)] = i
	}
	var kept []object
	for i, o := range objects {
		if last[served.key(o.ref)] == i {
			kept = append(kept, o)
		}
	}
	return kept
}
