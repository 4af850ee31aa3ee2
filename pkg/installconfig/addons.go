package installconfig

import (
	"net/netip"
	"slices"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

func defaultAddons(platform string) []string {
	return addon.Names(func(a addon.Addon) bool { return slices.Contains(a.DefaultOn, platform) })
}

func (c *Config) completeAddons(r *report, traits platformTraits, defaults Defaults) {
	if c.Addons == nil {
		c.Addons = append(c.Addons, defaults.on(c.Platform).Addons...)
	}
	checkUnique(r, "addons", c.Addons)
	for _, a := range c.addons() {
		if a.Platforms != nil && !slices.Contains(a.Platforms, c.Platform.Name()) {
			r.errorf(schema.Index("addons", slices.Index(c.Addons, a.Listed())), "%s does not work on %s; remove it", a.Listed(), c.Platform.Name())
			return
		}
	}
	c.checkLoadBalancerAddresses(r, traits)
}

func (c *Config) addons() []addon.Addon { return addon.Among(addon.On(c.Platform.Name(), c.Addons)) }

func (c *Config) needsAddresses() bool {
	return slices.ContainsFunc(c.addons(), func(a addon.Addon) bool { return a.NeedsAddresses })
}

func (c *Config) checkLoadBalancerAddresses(r *report, traits platformTraits) {
	const path = "loadBalancerAddresses"
	given, err := api.ParseAddressRange(c.LoadBalancerAddresses)
	networks := c.Networking.MachineNetwork
	switch {
	case traits.ownsNetwork && c.LoadBalancerAddresses != "":
		r.errorf(path, "on %s they are the last eighth of the machine network; remove the key", c.Platform.Name())
	case !c.needsAddresses():
		if c.LoadBalancerAddresses != "" {
			r.warnf(path, "no add-on in addons uses them")
		}
	case traits.ownsNetwork:
		size := 256
		if len(networks) > 0 && networks[0].CIDR.IsValid() {
			size = 1 << (32 - networks[0].CIDR.Bits())
		}
		if room := size - max(size/8, 2) - traits.reservedAddresses; room < c.machineCount() {
			r.errorf("addons", "Services get the last eighth of the machine network, which leaves addresses for %d machines; give a larger networking.machineNetwork", max(room, 0))
		}
	case c.LoadBalancerAddresses == "":
		r.errorf(path, "is required for Services of type LoadBalancer; give a range in the machine network that no machine or DHCP server uses")
	case err != nil:
		r.errorf(path, "%s %v", show(c.LoadBalancerAddresses), err)
	case !slices.ContainsFunc(networks, func(n MachineNetwork) bool { return given.Within(n.CIDR) }):
		r.errorf(path, "must lie in one of networking.machineNetwork, without its first and last address")
	case traits.allocatesBelow && !netip.PrefixFrom(api.TopOf(networks[0].CIDR).Last, networks[0].CIDR.Bits()+1).Masked().Contains(given.First):
		r.errorf(path, "must lie in the upper half of the machine network, since machines get the addresses below them")
	}
}

// ServiceAddresses returns those that Services of type LoadBalancer get, on a site. There are none unless an add-on needs them.
func (c *Config) ServiceAddresses(site api.Site) api.AddressRange {
	if !c.needsAddresses() {
		return api.AddressRange{}
	}
	if c.Platform.traits().ownsNetwork && len(site.MachineNetwork) > 0 {
		return api.TopOf(site.MachineNetwork[0])
	}
	given, _ := api.ParseAddressRange(c.LoadBalancerAddresses) // the config is valid
	return given
}
