package operator

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// checkDNS resolves the API's Service through the DNS Service.
func (o Operator) checkDNS(ctx context.Context, _ []*corev1.Node) finding {
	if err := o.resolve(ctx); err != nil {
		return failed(err)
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
	answer := query(ctx, name, netip.AddrPortFrom(network.DNSService(), 53))
	if answer == nil {
		return fmt.Errorf("the Service kube-dns at %s does not answer", network.DNSService())
	}
	for _, record := range answer.Answer {
		if a, ok := record.(*dns.A); ok && a.A.Equal(network.APIService().AsSlice()) {
			return nil
		}
	}
	return fmt.Errorf("%s does not resolve to %s: %s", name, network.APIService(), dns.RcodeToString[answer.Rcode])
}

// query returns the first answer within a second, or nil. It keeps asking, each time from a new port,
// since a query that is sent just before kube-proxy has the Service's rule is lost.
func query(ctx context.Context, name string, server netip.AddrPort) *dns.Msg {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	answers := make(chan *dns.Msg)
	for {
		go func() {
			if answer, err := dns.ExchangeContext(ctx, new(dns.Msg).SetQuestion(name, dns.TypeA), server.String()); err == nil {
				select {
				case answers <- answer:
				case <-ctx.Done():
				}
			}
		}()
		select {
		case answer := <-answers:
			return answer
		case <-ctx.Done():
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func hasReadyEndpoint(slice discoveryv1.EndpointSlice) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready != nil && *e.Conditions.Ready })
}
