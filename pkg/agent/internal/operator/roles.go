package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/installer/installer/pkg/api"
)

const (
	rolePrefix       = "node-role.kubernetes.io/"
	masterRole       = rolePrefix + "master"
	controlPlaneRole = rolePrefix + "control-plane"
	workerRole       = rolePrefix + "worker"
	// ownTaint marks a Node whose control-plane taint is ours to remove. Users may have set one before we did.
	ownTaint = "machine.openshift.io/control-plane-taint"
)

// poolOf takes a Node's word for its pool, except that only the member list makes a master.
func (o Operator) poolOf(node *corev1.Node) string {
	switch claimed := node.Labels[api.PoolLabel]; {
	case o.Masters.Has(node.Name):
		return api.MasterPool
	case claimed == api.MasterPool:
		return ""
	default:
		return claimed
	}
}

func (o Operator) setRoles(ctx context.Context, nodes []*corev1.Node) error {
	schedulable, err := o.mastersSchedulable(ctx)
	if err != nil {
		return err
	}
	pools := o.pools().List
	var errs []error
	for _, node := range nodes {
		wanted := withRoles(node, o.Masters.Has(node.Name), schedulable, cmp.Or(o.Config.MasterTaint, masterRole))
		if i := slices.IndexFunc(pools, func(p api.Pool) bool { return p.Name == o.poolOf(node) }); i >= 0 {
			applyPool(wanted, pools[i])
		}
		if equality.Semantic.DeepEqual(wanted, node) {
			continue
		}
		// After a conflict, the watch brings the newer Node and another pass.
		if _, err := o.Client.CoreV1().Nodes().Update(ctx, wanted, metav1.UpdateOptions{}); !apierrors.IsConflict(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (o Operator) mastersSchedulable(ctx context.Context) (bool, error) {
	scheduler, err := o.Client.Dynamic.Resource(api.ConfigResource("schedulers")).Get(ctx, "cluster", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// Anything but true keeps the taint.
	schedulable, _, _ := unstructured.NestedBool(scheduler.Object, "spec", "mastersSchedulable")
	return schedulable, nil
}

// withRoles returns a copy of node with the labels and the taint that its role calls for.
func withRoles(node *corev1.Node, master, mastersSchedulable bool, taintKey string) *corev1.Node {
	node = node.DeepCopy()
	for role, due := range map[string]bool{masterRole: master, controlPlaneRole: master, workerRole: !master || mastersSchedulable} {
		if due {
			metav1.SetMetaDataLabel(&node.ObjectMeta, role, "")
		} else {
			delete(node.Labels, role)
		}
	}
	if !master {
		return node
	}
	setTaint(node, masterRole, taintKey == masterRole && !mastersSchedulable)
	if taintKey == controlPlaneRole {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, ownTaint, "")
		setTaint(node, controlPlaneRole, !mastersSchedulable)
	} else if metav1.HasAnnotation(node.ObjectMeta, ownTaint) {
		delete(node.Annotations, ownTaint)
		setTaint(node, controlPlaneRole, false)
	}
	return node
}

func setTaint(node *corev1.Node, key string, due bool) {
	taint := corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
	isTaint := func(t corev1.Taint) bool { return t.MatchTaint(&taint) }
	if !due {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isTaint)
	} else if !slices.ContainsFunc(node.Spec.Taints, isTaint) {
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
}
