package live

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/pkg/install/internal/output"
)

// Workloads are the controllers that have a Ready pod on a node.
type Workloads struct {
	namespaces  []string
	controllers map[types.UID]bool
	// unready has, for each controller, the number of its pods that were not Ready to begin with.
	unready map[types.UID]int
}

// WorkloadsOn is called before a node is disturbed. It leaves out DaemonSets, whose pods stay on their nodes.
func (c *Cluster) WorkloadsOn(ctx context.Context, node string, lost ...corev1.PersistentVolume) (w Workloads, err error) {
	err = c.Retry(ctx, "reading the pods of "+node, func(ctx context.Context) error {
		pods, err := c.podsOn(ctx, node)
		if err != nil {
			return err
		}
		w = Workloads{controllers: map[types.UID]bool{}}
		for _, pod := range pods {
			if slices.ContainsFunc(lost, func(volume corev1.PersistentVolume) bool { return mounts(pod, volume) }) {
				continue
			}
			if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind != "DaemonSet" && owner.Kind != "Node" && isReady(pod) {
				w.controllers[owner.UID] = true
				w.namespaces = append(w.namespaces, pod.Namespace)
			}
		}
		w.namespaces = slices.Compact(slices.Sorted(slices.Values(w.namespaces)))
		unready, err := c.unreadyPods(ctx, w)
		w.unready = map[types.UID]int{}
		for controller, names := range unready {
			w.unready[controller] = len(names)
		}
		return err
	})
	return w, err
}

// AwaitWorkloads returns when none of them has more pods that are not Ready than it had before.
func (c *Cluster) AwaitWorkloads(ctx context.Context, w Workloads) error {
	return c.Retry(ctx, "waiting for pods to be Ready again", func(ctx context.Context) error {
		unready, err := c.unreadyPods(ctx, w)
		var late []string
		for controller, names := range unready {
			if len(names) > w.unready[controller] {
				late = append(late, names...)
			}
		}
		if slices.Sort(late); late != nil {
			return errors.New(output.Summarize(late))
		}
		return err
	})
}

func (c *Cluster) unreadyPods(ctx context.Context, w Workloads) (map[types.UID][]string, error) {
	unready := map[types.UID][]string{}
	for _, namespace := range w.namespaces {
		pods, err := c.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"})
		if err != nil {
			return nil, err
		}
		for _, pod := range pods.Items {
			if owner := metav1.GetControllerOf(&pod); owner != nil && w.controllers[owner.UID] && pod.DeletionTimestamp == nil && !isReady(pod) {
				unready[owner.UID] = append(unready[owner.UID], namespace+"/"+pod.Name)
			}
		}
	}
	return unready, nil
}

// DaemonsOn returns, for each Ready pod of a DaemonSet on a node, the ID of its first container.
func (c *Cluster) DaemonsOn(ctx context.Context, node string) (daemons map[types.UID]string, err error) {
	err = c.Retry(ctx, "reading the pods of "+node, func(ctx context.Context) error {
		pods, err := c.podsOn(ctx, node)
		if err != nil {
			return err
		}
		daemons = map[types.UID]string{}
		for _, pod := range pods {
			if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind == "DaemonSet" && isReady(pod) {
				daemons[pod.UID] = firstContainer(pod)
			}
		}
		return nil
	})
	return daemons, err
}

// AwaitRestarts returns when each of those is Ready with a new container. Right after a reboot, its status is still the old one.
func (c *Cluster) AwaitRestarts(ctx context.Context, node string, daemons map[types.UID]string) error {
	return c.Retry(ctx, "waiting for the pods of "+node, func(ctx context.Context) error {
		pods, err := c.podsOn(ctx, node)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if old, known := daemons[pod.UID]; known && (old == firstContainer(pod) || !isReady(pod)) {
				return errors.New(pod.Namespace + "/" + pod.Name + " has not started again")
			}
		}
		return nil
	})
}

func firstContainer(pod corev1.Pod) string {
	if len(pod.Status.ContainerStatuses) == 0 {
		return ""
	}
	return pod.Status.ContainerStatuses[0].ContainerID
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
