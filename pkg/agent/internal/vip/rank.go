package vip

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/installer/installer/pkg/agent/internal/kube"
)

// rank orders the nodes that may answer for a Service's address. Every node works out the same order, so none is elected.
func rank(service *corev1.Service, nodes []*corev1.Node, endpoints []*discoveryv1.EndpointSlice) []*corev1.Node {
	hasPod := map[string]bool{}
	for _, slice := range endpoints {
		if slice.Namespace != service.Namespace || slice.Labels[discoveryv1.LabelServiceName] != service.Name {
			continue
		}
		for _, e := range slice.Endpoints {
			if e.NodeName != nil && (e.Conditions.Ready == nil || *e.Conditions.Ready) {
				hasPod[*e.NodeName] = true
			}
		}
	}
	type candidate struct {
		node  *corev1.Node
		class int
		score [sha256.Size]byte
	}
	var candidates []candidate
	for _, node := range nodes {
		_, excluded := node.Labels[corev1.LabelNodeExcludeBalancers]
		if excluded || !kube.Address(node).IsValid() || service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal && !hasPod[node.Name] {
			continue
		}
		c := candidate{node: node, score: sha256.Sum256([]byte(addressOf(service).String() + " " + node.Name))}
		// A drain moves the address before the node goes down.
		if kube.Readiness(node).Status != corev1.ConditionTrue {
			c.class = 2
		} else if node.Spec.Unschedulable {
			c.class = 1
		}
		candidates = append(candidates, c)
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.class, b.class), bytes.Compare(a.score[:], b.score[:]))
	})
	ranked := make([]*corev1.Node, len(candidates))
	for i, c := range candidates {
		ranked[i] = c.node
	}
	return ranked
}

// standbys is how many nodes watch those before them. The others wait until the API says that a node is not Ready.
const standbys = 3

// claims returns, for each address that a node may have to answer for, the nodes that come before it.
func claims(self string, services []*corev1.Service, nodes []*corev1.Node, endpoints []*discoveryv1.EndpointSlice) map[netip.Addr][]netip.Addr {
	all := map[netip.Addr][]netip.Addr{}
	for _, service := range services {
		address := addressOf(service)
		if !address.IsValid() {
			continue
		}
		var before []netip.Addr
		for _, node := range rank(service, nodes, endpoints) {
			if node.Name == self {
				all[address] = before
			}
			if before = append(before, kube.Address(node)); node.Name == self || len(before) > standbys {
				break
			}
		}
	}
	return all
}
