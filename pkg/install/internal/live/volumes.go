package live

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// VolumesOn names the PersistentVolumes whose data lies on a node's own disks, with their claims.
func (c *Cluster) VolumesOn(ctx context.Context, node Node) (names []string, err error) {
	volumes, err := c.volumesOn(ctx, node)
	for _, volume := range volumes {
		if claim := volume.Spec.ClaimRef; claim != nil {
			volume.Name += " (" + claim.Namespace + "/" + claim.Name + ")"
		}
		names = append(names, volume.Name)
	}
	return names, err
}

func (c *Cluster) volumesOn(ctx context.Context, node Node) (found []corev1.PersistentVolume, err error) {
	err = c.Retry(ctx, "reading the volumes", func(ctx context.Context) error {
		volumes, err := c.Kube.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
		if err != nil || len(volumes.Items) == 0 {
			return err
		}
		pods, err := c.podsOn(ctx, node.Name)
		found = slices.DeleteFunc(volumes.Items, func(volume corev1.PersistentVolume) bool {
			isUsed := slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return mounts(pod, volume) })
			return !isTiedTo(volume, node) && (volume.Spec.HostPath == nil || !isUsed)
		})
		return err
	})
	return found, err
}

// WorkloadsLeaving is WorkloadsOn for a node that is to be deleted. It leaves out those that lose a volume, and so will not be Ready.
func (c *Cluster) WorkloadsLeaving(ctx context.Context, node Node) (Workloads, error) {
	lost, err := c.volumesOn(ctx, node)
	if err != nil {
		return Workloads{}, err
	}
	return c.WorkloadsOn(ctx, node.Name, lost...)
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
