package installconfig

import (
	"cmp"
	"errors"
	"iter"
	"net/netip"
	"reflect"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// Platform says where the machines run. Exactly one field is set.
type Platform struct {
	// Containers on this host, each a machine with its own systemd.
	Local *Local `json:"local,omitempty"`

	// Machines, DNS and a load balancer that you provide.
	None *None `json:"none,omitempty"`

	// Amazon Web Services.
	AWS *AWS `json:"aws,omitempty"`

	// An OpenStack cloud.
	OpenStack *OpenStack `json:"openstack,omitempty"`

	// Virtual machines under libvirt.
	Libvirt *Libvirt `json:"libvirt,omitempty"`

	// Google Cloud.
	GCP *GCP `json:"gcp,omitempty"`

	// DigitalOcean.
	DigitalOcean *DigitalOcean `json:"digitalocean,omitempty"`
}

// PoolPlatform holds a pool's machine settings. At most one field is set.
type PoolPlatform struct {
	// Settings that take the place of those in platform.aws.defaultMachinePlatform.
	AWS *AWSPool `json:"aws,omitempty"`

	// Settings that take the place of those in platform.openstack.defaultMachinePlatform.
	OpenStack *OpenStackPool `json:"openstack,omitempty"`

	// Settings that take the place of those in platform.libvirt.defaultMachinePlatform.
	Libvirt *LibvirtPool `json:"libvirt,omitempty"`

	// Settings that take the place of those in platform.gcp.defaultMachinePlatform.
	GCP *GCPPool `json:"gcp,omitempty"`

	// Settings that take the place of those in platform.digitalocean.defaultMachinePlatform.
	DigitalOcean *DigitalOceanPool `json:"digitalocean,omitempty"`
}

// platformSettings is what each field of Platform points to.
type platformSettings interface {
	traits() platformTraits
	// complete applies the platform's defaults and rules, to its pools too.
	complete(r *report, c *Config, defaults Defaults)
	// redacted returns a Platform that holds a copy without secrets.
	redacted() Platform
	// fixed returns a Platform that holds a copy without what a running cluster can follow.
	fixed() Platform
}

// platformTraits is what the rest of the config needs to know of a platform.
type platformTraits struct {
	// replicas and machineNetwork are the first defaults, which may never change. Without a network, the platform picks a /24.
	replicas       int
	machineNetwork netip.Prefix
	// extraKeys are as the package's, for the platform's own types.
	extraKeys extraKeysByType

	severalNetworks bool
	// reservedAddresses counts those of a network that no master or worker gets.
	reservedAddresses int
	publishInternal   bool
	// ownsNetwork is set where the platform hands out every address, from the bottom up.
	ownsNetwork bool
	// allocatesBelow is set where the cloud hands out the addresses below those of Services.
	allocatesBelow bool
}

// Name returns the platform's key, such as "local".
func (p Platform) Name() string {
	name, _ := p.chosen()
	return name
}

func (p Platform) chosen() (string, platformSettings) {
	for name, settings := range setFields(p) {
		return name, settings.Interface().(platformSettings)
	}
	return "", nil
}

// traits lets the other rules run even when the platform is missing.
func (p Platform) traits() platformTraits {
	if _, settings := p.chosen(); settings != nil {
		return settings.traits()
	}
	return new(None).traits()
}

// setFields yields the key and the value of each platform that is set.
func setFields[T Platform | PoolPlatform](platforms T) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range reflect.ValueOf(platforms).Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !value.IsNil() && !yield(key, value) {
				return
			}
		}
	}
}

var defaultMachineNetwork = netip.MustParsePrefix("10.0.0.0/16")

// allTraits yields the key and the traits of every platform.
func allTraits(yield func(string, platformTraits) bool) {
	for field := range reflect.TypeFor[Platform]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !yield(key, reflect.New(field.Type.Elem()).Interface().(platformSettings).traits()) {
			return
		}
	}
}

// checkSettings holds machine settings that come from elsewhere, such as an edited manifest, to a pool's rules.
func checkSettings(check func(*report)) error {
	r := newReport()
	check(r)
	if len(r.errors) == 0 {
		return nil
	}
	first := r.errors[0]
	return errors.New(first.Path[len("."):] + ": " + first.Message)
}

func platformNames() string {
	return strings.Join(configSchema().Field("platform").Names(), ", ")
}

// pools yields every pool with its path.
func (c *Config) pools() iter.Seq2[string, *Pool] {
	return func(yield func(string, *Pool) bool) {
		if !yield("controlPlane", &c.ControlPlane) {
			return
		}
		for i := range c.Compute {
			if !yield(schema.Index("compute", i), &c.Compute[i]) {
				return
			}
		}
	}
}

func (c *Config) completePlatform(r *report, traits platformTraits, defaults Defaults) {
	name, settings := c.Platform.chosen()
	if settings == nil {
		r.errorf("platform", "is required; choose one of %s", platformNames())
		return
	}
	for other := range setFields(c.Platform) {
		if other != name {
			r.errorf("platform."+other, "%s is given too; keep exactly one platform", name)
		}
	}
	for path, pool := range c.pools() {
		for other := range setFields(pool.Platform) {
			if other != name {
				r.errorf(path+".platform."+other, "the cluster's platform is %s; remove these settings", name)
			}
		}
	}
	c.Publish = cmp.Or(c.Publish, defaults.Publish)
	if c.Publish == "Internal" && !traits.publishInternal {
		r.errorf("publish", "Internal is not supported on %s; remove the key", name)
	}
	settings.complete(r, c, defaults)
}
