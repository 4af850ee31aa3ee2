package operator

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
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
		return finding{failures: []error{errors.New("no node has a pod network")}}
	}
	policies, err := o.Client.NetworkingV1().NetworkPolicies("").List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return finding{failures: []error{err}}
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

// checkDNS resolves the API's Service through the DNS Service.
func (o Operator) checkDNS(ctx context.Context, _ []*corev1.Node) finding {
	if err := o.resolve(ctx); err != nil {
		return finding{failures: []error{err}}
	}
	return finding{available: true}
}

func (o Operator) resolve(ctx context.Context) error {
	// Without a backend there may be no rule for the Service, and the query would leave the cluster.
	backends, err := o.Client.DiscoveryV1().EndpointSlices(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=kube-dns"})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(backends.Items, hasReadyEndpoint) {
		return errors.New("no pod behind the Service kube-dns is ready")
	}

	network := o.Config.Network
	name := dns.Fqdn("kubernetes.default.svc." + network.DNSDomain)
	client := dns.Client{Timeout: time.Second}
	answer, _, err := client.ExchangeContext(ctx, new(dns.Msg).SetQuestion(name, dns.TypeA), netip.AddrPortFrom(network.DNSService(), 53).String())
	if err != nil {
		// The error names a new source port each time, and each change would be a write to the API.
		return fmt.Errorf("the Service kube-dns at %s does not answer", network.DNSService())
	}
	for _, record := range answer.Answer {
		if a, ok := record.(*dns.A); ok && a.A.Equal(network.APIService().AsSlice()) {
			return nil
		}
	}
	return fmt.Errorf("%s does not resolve to %s: %s", name, network.APIService(), dns.RcodeToString[answer.Rcode])
}

func hasReadyEndpoint(slice discoveryv1.EndpointSlice) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready != nil && *e.Conditions.Ready })
}
