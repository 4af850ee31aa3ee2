package operator

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/probe"
	"github.com/installer/installer/pkg/api"
)

// check is the probe behind one ClusterOperator.
type check struct {
	name string
	run  func(ctx context.Context, nodes []*corev1.Node) finding
}

// finding is what a check saw.
type finding struct {
	name string
	// available is set while the component does its job, if with a part missing.
	available bool
	failures  []error
	// underway lists changes that have not arrived yet. They are no failures.
	underway []error
}

func failed(err error) finding { return finding{failures: []error{err}} }

func (f finding) working() bool { return f.available && len(f.failures) == 0 }

// onMasters is the check of a component that is available while it answers on enough masters.
func (o Operator) onMasters(endpoint probe.Endpoint, needed int) func(context.Context, []*corev1.Node) finding {
	return func(ctx context.Context, _ []*corev1.Node) finding {
		failures := endpoint.Masters(ctx, o.Masters)
		return finding{available: len(o.Masters)-len(failures) >= needed, failures: failures}
	}
}

func (o Operator) checks() []check {
	return append([]check{
		{"etcd", o.etcdCheck()},
		{"kube-apiserver", o.onMasters(o.Endpoints.API, 1)},
		{"kube-controller-manager", o.onMasters(o.Endpoints.ControllerManager, 1)},
		{"kube-scheduler", o.onMasters(o.Endpoints.Scheduler, 1)},
		{"machine-config", o.checkMachineConfig},
		{"nodes", o.checkNodes},
		{"network", o.checkNetwork},
		{"dns", o.checkDNS},
	}, o.addonChecks()...)
}

func runChecks(ctx context.Context, checks []check, nodes []*corev1.Node) []finding {
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	findings := make([]finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() {
			findings[i] = check.run(ctx, nodes)
			findings[i].name = check.name
		})
	}
	running.Wait()
	return findings
}

var (
	kubeProxy    = probe.NewEndpoint(api.ProxyHealthPort, "/livez", nil)
	policyEngine = probe.NewEndpoint(api.PolicyHealthPort, "/healthz", nil)
)

// checkNetwork asks each Ready node's kube-proxy and policy engine. On our pod network it asks
// at the node's end of the tunnel, which proves the mesh as well.
func (o Operator) checkNetwork(ctx context.Context, nodes []*corev1.Node) finding {
	ready := readyNodes(nodes)
	if len(ready) == 0 {
		return failed(errors.New("no node has a pod network"))
	}
	policies, err := o.Client.NetworkingV1().NetworkPolicies("").List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return failed(err)
	}
	failures := probe.Each(ready, func(node *corev1.Node) error {
		address := kube.Address(node)
		if subnet, err := netip.ParsePrefix(node.Spec.PodCIDR); err == nil && o.Config.Network.BuiltIn {
			address = subnet.Addr()
		} else if o.Config.Network.BuiltIn {
			return fmt.Errorf("%s has no pod subnet yet", node.Name)
		}
		if err := kubeProxy.Check(ctx, address); err != nil {
			return fmt.Errorf("%s: %w", node.Name, err)
		}
		if o.Config.Network.BuiltIn && len(policies.Items) > 0 {
			if err := policyEngine.Check(ctx, address); err != nil {
				return fmt.Errorf("%s does not enforce NetworkPolicies: %w", node.Name, err)
			}
		}
		return nil
	})
	return finding{available: len(failures) < len(ready), failures: failures}
}
