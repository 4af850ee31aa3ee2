package installconfig

import "github.com/installer/installer/pkg/api"

// Network gives the address ranges of a valid config, as placed on a site.
func (c *Config) Network(site api.Site) api.Network {
	return api.Network{
		Machines:  site.MachineNetwork,
		Pods:      c.Networking.ClusterNetwork[0].CIDR,
		Services:  c.Networking.ServiceNetwork[0],
		DNSDomain: c.Networking.DNSDomain,
		BuiltIn:   c.Networking.BuiltIn(),
		MTU:       c.Networking.MTU,
	}
}
