package vip

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/api"
)

func newService(n int) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", n), CreationTimestamp: metav1.NewTime(time.Unix(int64(n), 0))},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer},
	}
}

func newNode(n int) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", n)}, Status: corev1.NodeStatus{
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprint("10.0.0.", n)}},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}
}

func TestAddresses(t *testing.T) {
	from, err := api.ParseAddressRange("10.0.0.1-10.0.0.4")
	require.NoError(t, err)
	services, nodes := []*corev1.Service{newService(0), newService(1), newService(2), newService(3), newService(4)}, []*corev1.Node{newNode(2)}
	services[3].Spec.LoadBalancerIP, services[4].Spec.LoadBalancerClass = "10.0.0.1", new("other")
	services[4].Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "192.0.2.1"}}
	settle := func() string {
		for _, changed := range changes(services, from, nodes) {
			services[changed.CreationTimestamp.Unix()] = changed
		}
		require.Empty(t, changes(services, from, nodes))
		var text string
		for _, s := range services {
			for _, ingress := range s.Status.LoadBalancer.Ingress {
				text += s.Name + "=" + ingress.IP + " "
			}
		}
		return text
	}
	assert.Equal(t, "s0=10.0.0.3 s1=10.0.0.4 s3=10.0.0.1 s4=192.0.2.1 ", settle())
	assert.Equal(t, "every address in 10.0.0.1-10.0.0.4 is taken", services[2].Status.Conditions[0].Message)
	services[0].Spec.Type = corev1.ServiceTypeClusterIP
	assert.Equal(t, "s1=10.0.0.4 s2=10.0.0.3 s3=10.0.0.1 s4=192.0.2.1 ", settle())
	from = api.AddressRange{}
	assert.Equal(t, "s4=192.0.2.1 ", settle())
}

func TestWhoAnswers(t *testing.T) {
	address := netip.MustParseAddr("10.0.0.200")
	service := withAddress(newService(0), true, address, api.AddressRange{})
	nodes := []*corev1.Node{newNode(1), newNode(2), newNode(3), newNode(4), newNode(5)}
	order := rank(service, nodes, nil)
	for place, node := range order {
		before, claimed := claims(node.Name, []*corev1.Service{service}, nodes, nil)[address]
		assert.Equal(t, place <= standbys, claimed)
		assert.True(t, !claimed || len(before) == place)
	}
	order[0].Spec.Unschedulable = true
	assert.Equal(t, append(order[1:], order[0]), rank(service, nodes, nil))

	service.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	assert.Equal(t, nodes[2:3], rank(service, nodes, []*discoveryv1.EndpointSlice{{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelServiceName: "s0"}},
		Endpoints:  []discoveryv1.Endpoint{{NodeName: new("n3")}, {NodeName: new("n4"), Conditions: discoveryv1.EndpointConditions{Ready: new(false)}}},
	}}))
}
