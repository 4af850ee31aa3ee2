package live

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/installer/installer/pkg/api"
)

const drainPause = 500 * time.Millisecond

// Node is what a change needs to know of one.
type Node struct {
	Name    string
	Address netip.Addr
	Ready   bool
	// Leaving is set on a Node that Drain has cordoned.
	Leaving bool
}

func list[T corev1.NodeList | corev1.PodList](ctx context.Context, resource dynamic.ResourceInterface, selector string) (T, error) {
	var typed T
	found, err := resource.List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(found.UnstructuredContent(), &typed)
	}
	return typed, err
}

// Nodes lists them all.
func (c *Cluster) Nodes(ctx context.Context) ([]Node, error) { return c.nodes(ctx, "") }

func (c *Cluster) nodes(ctx context.Context, selector string) ([]Node, error) {
	found, err := list[corev1.NodeList](ctx, c.client.Resource(core("nodes")), selector)
	var nodes []Node
	for _, item := range found.Items {
		node := Node{Name: item.Name, Leaving: metav1.HasAnnotation(item.ObjectMeta, api.LeavingAnnotation)}
		for _, address := range item.Status.Addresses {
			if address.Type == corev1.NodeInternalIP && !node.Address.IsValid() {
				node.Address, _ = netip.ParseAddr(address.Address) // what is no address matches no machine
			}
		}
		node.Ready = slices.ContainsFunc(item.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
		nodes = append(nodes, node)
	}
	return nodes, err
}

// Drain cordons the nodes, all before any pod has to move, and evicts their pods as disruption budgets allow.
func (c *Cluster) Drain(ctx context.Context, nodes []Node) error {
	for _, node := range nodes {
		if err := c.cordon(ctx, node, true); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, node := range nodes {
		group.Go(func() error { return c.drain(ctx, node) })
	}
	return group.Wait()
}

func (c *Cluster) cordon(ctx context.Context, node Node, on bool) error {
	mark := "null"
	if on {
		mark = `""`
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %s}}, "spec": {"unschedulable": %t}}`, api.LeavingAnnotation, mark, on)
	_, err := c.client.Resource(core("nodes")).Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}

func (c *Cluster) drain(ctx context.Context, node Node) error {
	c.log.Infof("Draining %s...", node.Name)
	var holdUp string
	// A pod that tolerates everything may come back after its eviction, and again, so only those that were there first count.
	first := map[types.UID]bool{}
	for told := map[string]bool{}; ; {
		err := c.evictAll(ctx, node.Name, first)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			if holdUp = err.Error(); !told[holdUp] {
				told[holdUp] = true
				c.log.Infof("Waiting for %s: %s", node.Name, holdUp)
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while draining %s: %s", context.Cause(ctx), node.Name, holdUp)
		case <-time.After(drainPause):
		}
	}
}

// evictAll succeeds if no pod is left that a drain waits for.
func (c *Cluster) evictAll(ctx context.Context, node string, first map[types.UID]bool) error {
	nodes, err := c.nodes(ctx, "metadata.name="+node)
	if err != nil {
		return err
	}
	pods, err := list[corev1.PodList](ctx, c.client.Resource(core("pods")), "spec.nodeName="+node)
	if len(first) == 0 {
		for _, pod := range pods.Items {
			first[pod.UID] = true
		}
	}
	var refused, ending error
	for _, pod := range pods.Items {
		owner := metav1.GetControllerOf(&pod)
		switch {
		case !first[pod.UID], owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node"):
		case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		case pod.DeletionTimestamp == nil:
			if err := c.evict(ctx, pod); err != nil {
				refused = cmp.Or(refused, fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, err))
				continue
			}
			fallthrough
		default:
			// No one is there to end the pods of a dead node.
			if len(nodes) > 0 && nodes[0].Ready {
				ending = cmp.Or(ending, fmt.Errorf("pod %s/%s is ending", pod.Namespace, pod.Name))
			}
		}
	}
	return cmp.Or(err, refused, ending)
}

func (c *Cluster) evict(ctx context.Context, pod corev1.Pod) error {
	var eviction unstructured.Unstructured
	eviction.SetAPIVersion("policy/v1")
	eviction.SetKind("Eviction")
	eviction.SetName(pod.Name)
	_, err := c.client.Resource(core("pods")).Namespace(pod.Namespace).Create(ctx, &eviction, metav1.CreateOptions{}, "eviction")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *Cluster) settleNode(ctx context.Context, node Node, stays func(Node) (bool, error)) error {
	if kept, err := stays(node); err != nil {
		return err
	} else if kept {
		c.log.Infof("Node %s stays, and takes pods again", node.Name)
		return c.cordon(ctx, node, false)
	}
	c.log.Infof("Deleting Node %s", node.Name)
	return c.client.Resource(core("nodes")).Delete(ctx, node.Name, metav1.DeleteOptions{})
}
