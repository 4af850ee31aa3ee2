package operator

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/api"
)

// fromPoolAnnotation holds a fromPool. An admission policy keeps kubelets from changing it.
const fromPoolAnnotation = "machine.openshift.io/from-pool"

// fromPool records what a Node was given by its pool, so that only that is taken back.
type fromPool struct {
	Labels []string    `json:"labels,omitempty"`
	Taints []api.Taint `json:"taints,omitempty"`
}

func matching(taint api.Taint) func(corev1.Taint) bool {
	return func(t corev1.Taint) bool { return t.Key == taint.Key && string(t.Effect) == taint.Effect }
}

// applyPool gives node its pool's labels and taints, and takes back those that the pool no longer has.
func applyPool(node *corev1.Node, pool api.Pool) {
	var before fromPool
	_ = json.Unmarshal([]byte(node.Annotations[fromPoolAnnotation]), &before) // without a record, nothing is taken back
	for _, key := range before.Labels {
		delete(node.Labels, key)
	}
	for _, taint := range before.Taints {
		if !slices.ContainsFunc(pool.Taints, func(t api.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }) {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, matching(taint))
		}
	}

	// kubelet may not give itself a role, nor most labels under kubernetes.io.
	metav1.SetMetaDataLabel(&node.ObjectMeta, rolePrefix+pool.Name, "")
	maps.Copy(node.Labels, pool.Labels)
	for _, taint := range pool.Taints {
		if i := slices.IndexFunc(node.Spec.Taints, matching(taint)); i >= 0 {
			node.Spec.Taints[i].Value = taint.Value
		} else {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
		}
	}

	delete(node.Annotations, fromPoolAnnotation)
	if len(pool.Labels)+len(pool.Taints) > 0 {
		record, _ := json.Marshal(fromPool{Labels: slices.Sorted(maps.Keys(pool.Labels)), Taints: pool.Taints}) // it holds only strings
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, fromPoolAnnotation, string(record))
	}
}

// followsPool reports whether applyPool would leave node as it is.
func followsPool(node *corev1.Node, pool api.Pool) bool {
	wanted := node.DeepCopy()
	applyPool(wanted, pool)
	return equality.Semantic.DeepEqual(wanted, node)
}
