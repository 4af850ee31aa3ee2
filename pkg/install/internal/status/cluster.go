package status

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/internal/poolsecret"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/install/internal/agents"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/lease"
)

// Node is what the API and the node's own agent say of it.
type Node struct {
	Name    string     `json:"name"`
	Pool    string     `json:"pool,omitempty"`
	Address netip.Addr `json:"address,omitzero"`
	// Ready is left out while the API does not answer.
	Ready *bool `json:"ready,omitempty"`
	// Away is set if its kubelet has stopped reporting, or a master cannot reach its agent.
	Away bool `json:"away,omitempty"`
	// Revision and PoolRevision are empty in a cluster without a node API.
	Revision     string `json:"revision,omitempty"`
	PoolRevision string `json:"poolRevision,omitempty"`
	Applying     string `json:"applying,omitempty"`
	// Failure says why it went back from the last revision that it tried.
	Failure string   `json:"failure,omitempty"`
	Faults  []string `json:"faults,omitempty"`
	// Kubelet is its version. RebootNeeded is set while the operating system has an update for the next boot.
	Kubelet      string `json:"kubelet,omitempty"`
	RebootNeeded bool   `json:"rebootNeeded,omitempty"`
	// EtcdHealthy is set on a master whose member of etcd is part of a quorum.
	EtcdHealthy bool `json:"etcdHealthy,omitempty"`
	// Snapshots are those of etcd that a master keeps, the newest first.
	Snapshots []revision.Snapshot `json:"snapshots,omitempty"`
}

// Behind is true of a node that lacks its pool's revision.
func (n Node) Behind() bool {
	return n.Revision != "" && n.PoolRevision != "" && n.Revision != n.PoolRevision
}

// listNodes gives nothing while the API does not answer.
func listNodes(ctx context.Context, client kubernetes.Interface) (nodes []Node) {
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	var pools []api.Pool
	if secret, err := client.CoreV1().Secrets(metav1.NamespaceSystem).Get(ctx, api.PoolsSecret, metav1.GetOptions{}); err == nil {
		pools, _ = poolsecret.Decode(secret.Data) // without them, no node is said to be behind
	}
	for _, item := range list.Items {
		n := Node{Name: item.Name, Pool: item.Labels[api.PoolLabel], Address: agents.Address(item), Ready: new(false), Revision: item.Annotations[api.RevisionAnnotation]}
		n.Kubelet, n.RebootNeeded = item.Status.NodeInfo.KubeletVersion, metav1.HasAnnotation(item.ObjectMeta, revision.RebootAnnotation)
		for _, c := range item.Status.Conditions {
			if c.Type == corev1.NodeReady {
				*n.Ready, n.Away = c.Status == corev1.ConditionTrue, c.Status == corev1.ConditionUnknown
			}
		}
		if i := slices.IndexFunc(pools, func(p api.Pool) bool { return p.Name == n.Pool }); i >= 0 {
			n.PoolRevision = pools[i].Revision
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// mostAsked is the size of cluster up to which workers are asked too. The reports cover the workers of a larger one.
const mostAsked = 32

// askAgents adds what the nodes say of themselves, and reports whether a master answered.
func askAgents(ctx context.Context, env *command.Env, nodes []Node) (all []Node, answered bool) {
	var masters []netip.Addr
	for _, n := range nodes {
		if n.Pool == api.MasterPool {
			masters = append(masters, n.Address)
		}
	}
	client, err := agents.Connect(env, masters)
	if err != nil {
		return nodes, false
	}
	peers, err := client.Peers(ctx)
	if err != nil {
		return nodes, false
	}
	index := func(name string) int { return slices.IndexFunc(nodes, func(n Node) bool { return n.Name == name }) }
	// Where the API answers, its list is the newer one.
	if nodes == nil {
		for _, peer := range peers {
			nodes = append(nodes, Node{Name: peer.Name, Address: peer.Address})
		}
		slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
	}
	var asking sync.WaitGroup
	for _, peer := range peers {
		i := index(peer.Name)
		if i < 0 || !peer.Master && len(peers) > mostAsked {
			continue
		}
		asking.Go(func() {
			n := &nodes[i]
			if state, err := client.State(ctx, peer); err == nil {
				n.Pool, n.Revision, n.Applying, n.Failure, n.Faults = state.Pool, state.Revision, state.Applying, state.Failure, state.Faults
				n.RebootNeeded, n.Snapshots, n.EtcdHealthy = state.RebootNeeded, state.Snapshots, state.EtcdHealthy
			} else if ctx.Err() == nil || n.Ready == nil {
				n.Away = true // one that is Ready may only have been slower than the time limit
			}
		})
	}
	asking.Wait()
	return nodes, true
}

// progress is how far the cluster is with its install, and with a change.
type progress struct {
	installed bool
	// progressing is set if the ClusterVersion waits for something, and knows of no failure.
	progressing bool
	// changedFrom names an installer that is changing the cluster now.
	changedFrom string
}

// readProgress leaves out what it cannot read.
func readProgress(ctx context.Context, config *rest.Config, client kubernetes.Interface) (p progress) {
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return p
	}
	version, err := untyped.Resource(api.ConfigResource("clusterversions")).Get(ctx, api.ClusterVersionName, metav1.GetOptions{})
	if err != nil {
		return p
	}
	report, _ := api.ReportOf(version)
	p.installed = slices.ContainsFunc(report.History, func(u api.Update) bool { return u.CompletionTime != nil })
	p.progressing = !meta.IsStatusConditionTrue(report.Conditions, api.Failing) &&
		(meta.IsStatusConditionTrue(report.Conditions, api.Progressing) || report.ObservedGeneration < version.GetGeneration())

	held, err := client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, lease.Name, metav1.GetOptions{})
	if err == nil && held.Spec.HolderIdentity != nil && held.Spec.RenewTime != nil && time.Since(held.Spec.RenewTime.Time) < lease.Duration {
		p.changedFrom = *held.Spec.HolderIdentity
	}
	return p
}
