package live

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/pkg/api"
)

// ForgetMaster removes the Node of a master that has stopped, and what would keep others waiting for it.
func (c *Cluster) ForgetMaster(ctx context.Context, node string) error {
	return c.Retry(ctx, "deleting Node "+node, func(ctx context.Context) error {
		if err := ignoreNotFound(c.Kube.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{})); err != nil {
			return err
		}
		if err := c.deleteDaemons(ctx, node); err != nil {
			return err
		}
		for _, name := range []string{"kube-controller-manager", "kube-scheduler", api.ReporterLease} {
			if err := c.freeLease(ctx, name, node); err != nil {
				return err
			}
		}
		_, err := c.configMaps().Patch(ctx, api.CertificatesConfigMap, types.MergePatchType, fmt.Appendf(nil, `{"data": {%q: null}}`, node), metav1.PatchOptions{})
		return ignoreNotFound(err)
	})
}

// deleteDaemons takes the pods that a drain leaves, CoreDNS among them, out of their Services at once.
func (c *Cluster) deleteDaemons(ctx context.Context, node string) error {
	pods, err := c.podsOn(ctx, node)
	for _, pod := range pods {
		if owner := metav1.GetControllerOf(&pod); err == nil && owner != nil && owner.Kind == "DaemonSet" {
			err = ignoreNotFound(c.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)))
		}
	}
	return err
}

func (c *Cluster) podsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	pods, err := c.Kube.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return nil, err
	}
	return pods.Items, nil
}

func (c *Cluster) freeLease(ctx context.Context, name, node string) error {
	leases := c.Kube.CoordinationV1().Leases(metav1.NamespaceSystem)
	lease, err := leases.Get(ctx, name, metav1.GetOptions{})
	if err != nil || lease.Spec.HolderIdentity == nil {
		return ignoreNotFound(err)
	}
	if host, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_"); host == node {
		lease.Spec.HolderIdentity = nil
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	return err
}
