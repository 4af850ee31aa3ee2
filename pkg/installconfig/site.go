package installconfig

import (
	"slices"

	"github.com/installer/installer/pkg/api"
)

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

// Access gives the settings that running nodes follow.
func (c *Config) Access() api.Access {
	return api.Access{SSHKeys: slices.Compact(slices.Sorted(slices.Values(c.SSHKeys()))), PullSecret: c.PullSecret}
}
