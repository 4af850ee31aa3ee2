package openstack

import (
	"context"
	"encoding/json"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// userBalancerOutputs is outputs.json where the user brings the balancer.
type userBalancerOutputs struct {
	clusterOutputs
	// Addresses are by server name.
	Addresses map[string]netip.Addr `json:"addresses"`
}

// announceBackends says what the user's own balancer has to lead to.
func (p *Platform) announceBackends(ctx context.Context, l *layout, made clusterOutputs) (platform.Provisioned, error) {
	if err := l.findExisting(ctx); err != nil {
		return platform.Provisioned{}, err
	}
	outputs := userBalancerOutputs{made, map[string]netip.Addr{}}
	p.log.Infof("Your balancer needs an address in the subnet %s, where %s is kept free for it. Its backends are:", made.SubnetID, api.Host(l.network(), serviceIndex))
	ports := map[role]string{bootstrapRole: "22623 and 19531", masterRole: "6443, 22623 and 19531", workerRole: "80 and 443"}
	if !slices.ContainsFunc(l.nodes, func(s server) bool { return s.role == workerRole }) {
		ports[masterRole] = "80, 443, " + ports[masterRole]
	}
	for _, s := range l.servers() {
		for _, port := range l.existing.Of(owned.Port).Named(s.Name) {
			outputs.Addresses[s.Name] = port.Address
			p.log.Infof("  %s at %s, for %s", s.Name, port.Address, ports[s.role])
		}
	}
	text, err := json.Marshal(outputs)
	return platform.Provisioned{Outputs: text}, err
}
