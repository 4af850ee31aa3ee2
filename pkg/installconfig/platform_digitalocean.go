package installconfig

import (
	"cmp"
	"net/netip"
	"regexp"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// DigitalOcean holds the settings of a cluster on DigitalOcean.
type DigitalOcean struct {
	// The region's slug, such as fra1.
	Region string `json:"region" schema:"required"`

	// The ID of an existing VPC to install into. Without one a VPC is created.
	VPCUUID string `json:"vpcUUID,omitempty"`

	// Further tags for every droplet. Those that start with `openshift-install:`
	// are reserved.
	Tags []string `json:"tags,omitempty"`

	// Machine settings for the pools that do not give their own.
	DefaultMachinePlatform *DigitalOceanPool `json:"defaultMachinePlatform,omitempty"`
}

// DigitalOceanPool holds the settings of droplets.
type DigitalOceanPool struct {
	// The size's slug. The default is s-2vcpu-4gb.
	Size string `json:"size,omitempty"`

	// The ID or the name of a custom image of Flatcar. The default is the stable
	// release, which is imported once for each region.
	Image string `json:"image,omitempty"`
}

var (
	digitalOceanRegion = regexp.MustCompile(`^[a-z]+[0-9]+$`)
	digitalOceanTag    = lazyRegexp(`^[A-Za-z0-9_:-]{1,255}$`)
	digitalOceanID     = lazyRegexp(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// traits leave the machine network to the platform, since no two VPCs of an account may overlap.
func (*DigitalOcean) traits() platformTraits {
	// DigitalOcean keeps three addresses, its balancer has two, and the bootstrap machine needs one.
	return platformTraits{replicas: 3, reservedAddresses: 6}
}

func (d DigitalOcean) fixed() Platform {
	d.DefaultMachinePlatform = nil
	return Platform{DigitalOcean: &d}
}

func (d *DigitalOcean) redacted() Platform { return Platform{DigitalOcean: d} }

func (d *DigitalOcean) complete(r *report, c *Config, _ Defaults) {
	const path = "platform.digitalocean"
	checkMatch(r, path+".region", d.Region, digitalOceanRegion, "a region's slug, such as fra1")
	checkMatch(r, path+".vpcUUID", d.VPCUUID, digitalOceanID(), "a VPC's ID in lower case; `doctl vpcs list` shows them")
	for i, tag := range d.Tags {
		checkMatch(r, schema.Index(path+".tags", i), tag, digitalOceanTag(), "a tag: up to 255 letters, digits, _, : and -")
		if strings.HasPrefix(strings.ToLower(tag), "openshift-install:") {
			r.errorf(schema.Index(path+".tags", i), "this tag is reserved; choose another")
		}
	}
	checkUnique(r, path+".tags", d.Tags)
	for _, cidr := range c.Networking.Machines() {
		if cidr.IsValid() && d.VPCUUID == "" && !isVPCRange(cidr) {
			r.errorf("networking.machineNetwork[0].cidr", "%s cannot be a VPC's range; give a private one from a /28 to a /16, or leave the key out", cidr)
		}
	}
	cmp.Or(d.DefaultMachinePlatform, &DigitalOceanPool{}).check(r, path+".defaultMachinePlatform")
	for poolPath, pool := range c.pools() {
		cmp.Or(pool.Platform.DigitalOcean, &DigitalOceanPool{}).check(r, poolPath+".platform.digitalocean")
	}
}

func isVPCRange(cidr netip.Prefix) bool {
	return cidr.Addr().IsPrivate() && cidr.Bits() >= 16 && cidr.Bits() <= 28
}

func (p *DigitalOceanPool) check(r *report, path string) {
	checkMatch(r, path+".size", p.Size, regexp.MustCompile(`^[a-z0-9_.-]+$`), "a size's slug, such as s-2vcpu-4gb")
	if strings.HasPrefix(p.Size, "gpu-") {
		r.errorf(path+".size", "DigitalOcean does not list GPU droplets by tag, so a destroy would miss them; choose another size")
	}
	if strings.Contains(p.Image, "://") {
		r.errorf(path+".image", "must be the ID or the name of an image; import this one with `doctl compute image create`")
	}
}

// Pool returns a pool's settings, filled in from defaultMachinePlatform and the default size.
func (d *DigitalOcean) Pool(pool Pool) DigitalOceanPool {
	own, shared := cmp.Or(pool.Platform.DigitalOcean, &DigitalOceanPool{}), cmp.Or(d.DefaultMachinePlatform, &DigitalOceanPool{})
	return DigitalOceanPool{Size: cmp.Or(own.Size, shared.Size, "s-2vcpu-4gb"), Image: cmp.Or(own.Image, shared.Image)}
}
