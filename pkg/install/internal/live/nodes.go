package live

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

// Node is what a change needs to know of one.
type Node struct {
	Name, Pool string
	ProviderID string
	Address    netip.Addr
	Ready      bool
	// Revision is the ID of the one that its agent last reported.
	Revision string
	Labels   map[string]string
	Taints   []api.Taint
	// Cordoned is set on any Node that takes no new pods, and Leaving on one that the installer cordoned.
	Cordoned, Leaving bool
	// Renewed is its agent's answer to the last rotation.
	Renewed api.Renewed
}

// Peer says how the node API reaches the node.
func (n Node) Peer() revision.Peer {
	return revision.Peer{Name: n.Name, Address: n.Address, Master: n.Pool == api.MasterPool}
}

// Nodes lists them all, by name.
func (c *Cluster) Nodes(ctx context.Context) (nodes []Node, err error) {
	err = c.Retry(ctx, "reading the Nodes", func(ctx context.Context) (err error) {
		nodes, err = c.listNodes(ctx)
		return err
	})
	return nodes, err
}

// NodeAPIEntries lists where this host may reach a master's node API: behind the API's balancer, or directly.
func (c *Cluster) NodeAPIEntries(ctx context.Context) ([]string, error) {
	server, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	entries := []string{server.Hostname()}
	nodes, err := c.Nodes(ctx)
	for _, node := range nodes {
		if node.Pool == api.MasterPool && node.Address.IsValid() {
			entries = append(entries, node.Address.String())
		}
	}
	return entries, err
}

// AwaitNodes returns once check accepts the Nodes.
func (c *Cluster) AwaitNodes(ctx context.Context, what string, check func(context.Context, []Node) error) error {
	return c.Retry(ctx, what, func(ctx context.Context) error {
		nodes, err := c.listNodes(ctx)
		if err != nil {
			return err
		}
		return check(ctx, nodes)
	})
}

func (c *Cluster) listNodes(ctx context.Context) ([]Node, error) {
	found, err := c.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var nodes []Node
	for _, item := range found.Items {
		nodes = append(nodes, describe(item))
	}
	return nodes, nil
}

func describe(item corev1.Node) Node {
	node := Node{
		Name: item.Name, Pool: item.Labels[api.PoolLabel], Revision: item.Annotations[api.RevisionAnnotation], Labels: item.Labels,
		ProviderID: item.Spec.ProviderID,
		Cordoned:   item.Spec.Unschedulable, Leaving: metav1.HasAnnotation(item.ObjectMeta, api.LeavingAnnotation),
	}
	_ = json.Unmarshal([]byte(item.Annotations[api.RenewedAnnotation]), &node.Renewed) // it has none before a rotation
	// A kubelet names its own pool. Only the masters set this label, and a master's revision holds the CAs' keys.
	if node.Pool == api.MasterPool && !metav1.HasLabel(item.ObjectMeta, "node-role.kubernetes.io/master") {
		node.Pool = ""
	}
	for _, address := range item.Status.Addresses {
		if address.Type == corev1.NodeInternalIP && !node.Address.IsValid() {
			node.Address, _ = netip.ParseAddr(address.Address) // what is no address matches no machine
		}
	}
	for _, taint := range item.Spec.Taints {
		node.Taints = append(node.Taints, api.Taint{Key: taint.Key, Value: taint.Value, Effect: string(taint.Effect)})
	}
	node.Ready = slices.ContainsFunc(item.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	return node
}

// Cordon keeps new pods off a Node, and marks it so that a later run can finish or undo the work.
func (c *Cluster) Cordon(ctx context.Context, node string) error {
	return c.patchNode(ctx, "cordoning", node, api.LeavingAnnotation, `{"metadata": {"annotations": {%q: ""}}, "spec": {"unschedulable": true}}`)
}

// Uncordon undoes Cordon.
func (c *Cluster) Uncordon(ctx context.Context, node string) error {
	return c.patchNode(ctx, "uncordoning", node, api.LeavingAnnotation, `{"metadata": {"annotations": {%q: null}}, "spec": {"unschedulable": null}}`)
}

// ForgetRevision is for a Node whose agent reports none any more.
func (c *Cluster) ForgetRevision(ctx context.Context, node string) error {
	return c.patchNode(ctx, "updating", node, api.RevisionAnnotation, `{"metadata": {"annotations": {%q: null}}}`)
}

func (c *Cluster) patchNode(ctx context.Context, doing, node, annotation, format string) error {
	patch := fmt.Appendf(nil, format, annotation)
	return c.Retry(ctx, doing+" "+node, func(ctx context.Context) error {
		_, err := c.Kube.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		return ignoreNotFound(err)
	})
}

// DeleteNode removes the Node of a machine that is gone.
func (c *Cluster) DeleteNode(ctx context.Context, node string) error {
	c.Log.Infof("Deleting Node %s", node)
	return c.Retry(ctx, "deleting Node "+node, func(ctx context.Context) error {
		// A later machine may get the same name.
		if err := c.RecordDeregistered(ctx, node, nil); err != nil {
			return err
		}
		return ignoreNotFound(c.Kube.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
	})
}
