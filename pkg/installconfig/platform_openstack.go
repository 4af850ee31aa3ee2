package installconfig

import (
	"cmp"
	"net/netip"
	"reflect"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// OpenStack holds the settings of a cluster on an OpenStack cloud.
type OpenStack struct {
	// The cloud's name in clouds.yaml. Without it, the OS_* variables are used.
	Cloud string `json:"cloud,omitempty"`

	// The region. The default is the cloud's.
	Region string `json:"region,omitempty"`

	// The name of the network that provides floating IPs.
	ExternalNetwork string `json:"externalNetwork" schema:"required"`

	// DNS servers for names outside the cluster. An install needs none, but
	// pulling images does, unless the cloud's own DNS forwards.
	ExternalDNS []netip.Addr `json:"externalDNS,omitempty"`

	// A floating IP of yours for the API, which destroy keeps. Without it, one is
	// allocated.
	APIFloatingIP netip.Addr `json:"apiFloatingIP,omitzero"`

	// Who balances the API and ingress.
	LoadBalancer *OpenStackLoadBalancer `json:"loadBalancer,omitempty"`

	// Machine settings for the pools that do not give their own.
	DefaultMachinePlatform *OpenStackPool `json:"defaultMachinePlatform,omitempty"`

	// The machines' image: a name in Glance, or a file or URL to upload.
	ClusterOSImage string `json:"clusterOSImage,omitempty"`
}

// OpenStackLoadBalancer says who balances.
type OpenStackLoadBalancer struct {
	// With UserManaged there is no service machine and no floating IP: your own
	// balancer serves the cluster, and externalDNS has its records. The default
	// is OpenShiftManagedDefault, the service machine.
	Type string `json:"type,omitempty" enum:"OpenShiftManagedDefault,UserManaged"`
}

// UserManaged reports whether the user brings the balancer and the DNS records.
func (o *OpenStack) UserManaged() bool {
	return o.LoadBalancer != nil && o.LoadBalancer.Type == "UserManaged"
}

// OpenStackPool holds the settings of Nova servers.
type OpenStackPool struct {
	// The flavor. There is no default: every pool needs one, here or in
	// defaultMachinePlatform.
	Type string `json:"type,omitempty"`

	// The availability zones.
	Zones []string `json:"zones,omitempty"`

	// A volume to boot from, in place of the flavor's disk.
	RootVolume *OpenStackRootVolume `json:"rootVolume,omitempty"`

	// The IDs of further security groups for the servers.
	AdditionalSecurityGroupIDs []string `json:"additionalSecurityGroupIDs,omitempty"`
}

// OpenStackRootVolume is a Cinder volume.
type OpenStackRootVolume struct {
	// The size in GiB.
	Size int `json:"size" schema:"required"`

	// The volume types: one for all zones, or one for each.
	Types []string `json:"types,omitempty"`

	// Cinder's availability zones: one for all of the pool's zones, or one for
	// each. Without them, Cinder chooses.
	Zones []string `json:"zones,omitempty"`
}

const (
	serviceMachineAddress = "the API and ingress have the address of the service machine"
	ownNetwork            = "a cluster gets a network of its own; give its range in networking.machineNetwork"
)

var (
	openStackExtraKeys = []schema.Extra{
		{Name: "apiVIP", Notice: serviceMachineAddress},
		{Name: "apiVIPs", Notice: serviceMachineAddress},
		{Name: "bootstrapFlavor", Notice: "the installer chooses the bootstrap machine's flavor"},
		{Name: "clusterOSImageProperties", Refusal: "upload the image with its properties yourself, and name it in clusterOSImage"},
		{Name: "computeFlavor", Current: "defaultMachinePlatform.type"},
		{Name: "controlPlanePort", Refusal: ownNetwork},
		{Name: "dnsRecordsType", Harmless: []string{"Internal"}, Refusal: "the service machine answers for the cluster's names, unless loadBalancer.type is UserManaged"},
		{Name: "ingressFloatingIP", Refusal: "ingress shares the address of the API; point *.apps at apiFloatingIP"},
		{Name: "ingressVIP", Notice: serviceMachineAddress},
		{Name: "ingressVIPs", Notice: serviceMachineAddress},
		{Name: "lbFloatingIP", Current: "apiFloatingIP"},
		{Name: "machinesSubnet", Refusal: ownNetwork},
		{Name: "octaviaSupport", Notice: "the cluster runs its own load balancer"},
		{Name: "trunkSupport", Notice: "trunks are used where the cloud has them"},
	}
	openStackPoolExtraKeys = []schema.Extra{
		{Name: "additionalNetworkIDs", Refusal: "a server has one port, in the cluster's network"},
		{Name: "failureDomains", Refusal: "give zones, and rootVolume.types"},
		{Name: "serverGroupPolicy", Harmless: []string{"soft-anti-affinity"}, Refusal: "masters are kept apart where the cloud has room"},
	}
	openStackRootVolumeExtraKeys = []schema.Extra{
		{Name: "type", Current: "types[0]"},
	}
)

func (*OpenStack) traits() platformTraits {
	return platformTraits{
		replicas: 3, machineNetwork: defaultMachineNetwork, allocatesBelow: true,
		// The network and broadcast addresses, the router, DHCP, and the bootstrap and service machines.
		reservedAddresses: 6,
		extraKeys: extraKeysByType{
			reflect.TypeFor[OpenStack]():           openStackExtraKeys,
			reflect.TypeFor[OpenStackPool]():       openStackPoolExtraKeys,
			reflect.TypeFor[OpenStackRootVolume](): openStackRootVolumeExtraKeys,
		},
	}
}

func (o OpenStack) fixed() Platform {
	o.DefaultMachinePlatform, o.ClusterOSImage = nil, ""
	return Platform{OpenStack: &o}
}

func (o *OpenStack) complete(r *report, c *Config, _ Defaults) {
	const path = "platform.openstack"
	if o.imageIsRemote() {
		checkURL(r, path+".clusterOSImage", o.ClusterOSImage, "http", "https")
	}
	switch {
	case !o.UserManaged():
		o.LoadBalancer = nil
	case len(o.ExternalDNS) == 0:
		r.errorf(path+".externalDNS", "is required with a UserManaged balancer; give servers that have the records api, api-int and *.apps")
	case o.APIFloatingIP.IsValid():
		r.errorf(path+".apiFloatingIP", "a UserManaged balancer has its own address; remove the key")
	}
	defaults := cmp.Or(o.DefaultMachinePlatform, &OpenStackPool{})
	defaults.check(r, path+".defaultMachinePlatform", nil)

	var flavorless []string
	for poolPath, pool := range c.pools() {
		settings := cmp.Or(pool.Platform.OpenStack, &OpenStackPool{})
		settings.check(r, poolPath+".platform.openstack", defaults.Zones)
		if settings.Type == "" && defaults.Type == "" && pool.Replicas > 0 {
			flavorless = append(flavorless, poolPath)
		}
	}
	if len(flavorless) > 0 {
		r.errorf(path+".defaultMachinePlatform.type", "is required: %s names no flavor of its own", flavorless[0])
	}
}

func (p *OpenStackPool) check(r *report, path string, inheritedZones []string) {
	checkUnique(r, path+".zones", p.Zones)
	checkUnique(r, path+".additionalSecurityGroupIDs", p.AdditionalSecurityGroupIDs)
	if p.RootVolume == nil {
		return
	}
	checkAtLeast(r, path+".rootVolume.size", p.RootVolume.Size, minDiskGiB)
	types, zones := len(p.RootVolume.Types), cmp.Or(len(p.Zones), len(inheritedZones))
	if types > 1 && types != zones {
		r.errorf(path+".rootVolume.types", "has %d types for %d zones; give one, or one for each zone", types, zones)
	}
	if own := len(p.RootVolume.Zones); own > 1 && own != zones {
		r.errorf(path+".rootVolume.zones", "has %d zones for the pool's %d; give one, or one for each", own, zones)
	}
}

func (o *OpenStack) imageIsRemote() bool {
	return strings.HasPrefix(o.ClusterOSImage, "http:") || strings.HasPrefix(o.ClusterOSImage, "https:")
}

func (o *OpenStack) redacted() Platform {
	masked := *o
	if o.imageIsRemote() {
		masked.ClusterOSImage = redactURL(o.ClusterOSImage)
	}
	return Platform{OpenStack: &masked}
}
