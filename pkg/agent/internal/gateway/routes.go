package gateway

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/api"
)

// The masters' agents set these labels, and no kubelet can. A schedulable master has both.
const (
	masterLabel = kube.MasterLabel
	workerLabel = "node-role.kubernetes.io/worker"
)

// NodeWatcher returns once it has the Node list, and signals changed from then on.
type NodeWatcher func(ctx context.Context, changed chan struct{}) (kube.Watch[*corev1.Node], error)

// routes says which machines have a DNS record, and which stand behind each port.
type routes struct {
	named, masters, configServers, ingress, bootstrap []api.GatewayMachine
}

// fixedRoutes knows no roles but the pools, so any node may serve 80 and 443.
func fixedRoutes(config api.GatewayConfig) routes {
	var r routes
	for _, m := range config.Machines {
		r.add(m, m.Pool != api.BootstrapPool)
	}
	return r
}

func nodeRoutes(config api.GatewayConfig, nodes []*corev1.Node) routes {
	var r routes
	for _, m := range config.Machines {
		r.add(m, false)
	}
	for _, node := range nodes {
		m := api.GatewayMachine{Address: kube.Address(node)}
		// A kubelet states its own address, and must not send the gateway elsewhere or back to itself.
		if !config.FollowNodes.Contains(m.Address) || m.Address == config.Address {
			continue
		}
		m.Name, _, _ = strings.Cut(node.Name, ".")
		if _, master := node.Labels[masterLabel]; master {
			m.Pool = api.MasterPool
		}
		_, worker := node.Labels[workerLabel]
		r.add(m, worker)
	}
	return r
}

func (r *routes) add(m api.GatewayMachine, ingress bool) {
	r.named = append(r.named, m)
	if m.Pool == api.MasterPool {
		r.masters = append(r.masters, m)
	}
	if m.Pool == api.MasterPool || m.Pool == api.BootstrapPool {
		r.configServers = append(r.configServers, m)
	}
	if m.Pool == api.BootstrapPool {
		r.bootstrap = append(r.bootstrap, m)
	}
	if ingress {
		r.ingress = append(r.ingress, m)
	}
}
