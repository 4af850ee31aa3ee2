package gateway

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/pkg/api"
)

func TestRoutes(t *testing.T) {
	machine := func(name, pool, address string) api.GatewayMachine {
		return api.GatewayMachine{Machine: api.Machine{Name: name, Pool: pool}, Address: netip.MustParseAddr(address)}
	}
	node := func(name, address string, labels ...string) *corev1.Node {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		n.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}}
		for _, label := range labels {
			metav1.SetMetaDataLabel(&n.ObjectMeta, label, "")
		}
		return n
	}
	names := func(machines []api.GatewayMachine) (names []string) {
		for _, m := range machines {
			names = append(names, m.Name)
		}
		return names
	}
	config := api.GatewayConfig{
		Address: netip.MustParseAddr("10.0.0.2"), FollowNodes: netip.MustParsePrefix("10.0.0.0/24"),
		Machines: []api.GatewayMachine{machine("bootstrap", api.BootstrapPool, "10.0.0.3"), machine("m0", api.MasterPool, "10.0.0.4")},
	}

	t.Run("before the API is up", func(t *testing.T) {
		r := nodeRoutes(config, nil)
		assert.Equal(t, []string{"m0"}, names(r.masters))
		assert.Equal(t, []string{"bootstrap", "m0"}, names(r.configServers))
		assert.Empty(t, r.ingress)
	})
	t.Run("80 and 443 go to workers", func(t *testing.T) {
		r := nodeRoutes(config, []*corev1.Node{
			node("m1", "10.0.0.5", masterLabel),
			node("w0.novalocal", "10.0.0.20", workerLabel),
			node("outside", "192.0.2.1", workerLabel),
			node("loop", "10.0.0.2", workerLabel),
			node("no-address", "", workerLabel),
		})
		assert.Equal(t, []string{"m0", "m1"}, names(r.masters))
		assert.Equal(t, []string{"w0"}, names(r.ingress))
		assert.Equal(t, []string{"bootstrap", "m0", "m1", "w0"}, names(r.named))
	})
	t.Run("and to schedulable masters", func(t *testing.T) {
		assert.Equal(t, []string{"m0"}, names(nodeRoutes(config, []*corev1.Node{node("m0", "10.0.0.4", masterLabel, workerLabel)}).ingress))
	})
	t.Run("without the Node list, to every node", func(t *testing.T) {
		config.Machines = append(config.Machines, machine("w0", "worker", "10.0.0.20"))
		assert.Equal(t, []string{"m0", "w0"}, names(fixedRoutes(config).ingress))
	})
}
