package live

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// VolumesOn names the PersistentVolumes whose data lies on a node's own disks.
func (c *Cluster) VolumesOn(ctx context.Context, node Node) (names []string, err error) {
	err = c.Retry(ctx, "reading the volumes", func(ctx context.Context) error {
		volumes, err := c.Kube.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if names = nil; len(volumes.Items) == 0 {
			return nil
		}
		pods, err := c.podsOn(ctx, node.Name)
		for _, volume := range volumes.Items {
			if isTiedTo(volume, node) || volume.Spec.HostPath != nil && slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return mounts(pod, volume) }) {
				names = append(names, volume.Name)
			}
		}
		return err
	})
	return names, err
}

// isTiedTo takes any key, since CSI drivers for local disks have their own for the node's name.
func isTiedTo(volume corev1.PersistentVolume, node Node) bool {
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil {
		return false
	}
	for _, term := range volume.Spec.NodeAffinity.Required.NodeSelectorTerms {
		for _, needed := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			label, has := node.Labels[needed.Key]
			byLabel := has && slices.Contains(needed.Values, label) && (volume.Spec.Local != nil || volume.Spec.HostPath != nil)
			if needed.Operator == corev1.NodeSelectorOpIn && (byLabel || slices.Contains(needed.Values, node.Name)) {
				return true
			}
		}
	}
	return false
}

func mounts(pod corev1.Pod, volume corev1.PersistentVolume) bool {
	claim := volume.Spec.ClaimRef
	return claim != nil && claim.Namespace == pod.Namespace && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	})
}
