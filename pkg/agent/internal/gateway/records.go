package gateway

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/api"
)

// LookUpMachines adds to a config the machines that its FollowDNS server names.
func LookUpMachines(ctx context.Context, config api.GatewayConfig) (api.GatewayConfig, error) {
	server := netip.AddrPortFrom(config.FollowDNS, 53).String()
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
	masters, err := resolver.LookupNetIP(ctx, "ip4", "api-int."+config.Domain+".")
	if err != nil {
		return config, err
	}
	nodes, err := resolver.LookupNetIP(ctx, "ip4", api.NodesRecord+"."+config.Domain+".")
	slices.SortFunc(nodes, netip.Addr.Compare)
	config.Machines = slices.Clone(config.Machines)
	for _, address := range nodes {
		m := api.GatewayMachine{Machine: api.Machine{Name: address.String()}, Address: address}
		if slices.Contains(masters, address) {
			m.Pool = api.MasterPool
		}
		config.Machines = append(config.Machines, m)
	}
	return config, err
}
