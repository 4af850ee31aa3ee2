package installconfig

import (
	"cmp"
	"net/netip"
)

// Defaults are the values that Parse gives to the fields that a file leaves out. An install
// directory records them, so that a new default reaches only new directories.
// A field that is zero, as in a record older than the field, stands for its first default.
type Defaults struct {
	// Platforms is indexed by the platform's key, such as "local".
	Platforms         map[string]PlatformDefaults `json:"platforms,omitempty"`
	ComputeName       string                      `json:"computeName,omitempty"`
	MaxUnavailable    int                         `json:"maxUnavailable,omitempty"`
	Publish           string                      `json:"publish,omitempty"`
	NetworkType       string                      `json:"networkType,omitempty"`
	ClusterNetwork    netip.Prefix                `json:"clusterNetwork,omitzero"`
	HostPrefix        int                         `json:"hostPrefix,omitempty"`
	ServiceNetwork    netip.Prefix                `json:"serviceNetwork,omitzero"`
	DNSDomain         string                      `json:"dnsDomain,omitempty"`
	TrustBundlePolicy string                      `json:"trustBundlePolicy,omitempty"`
	AWSOSImage        string                      `json:"awsOSImage,omitempty"`
	LibvirtURI        string                      `json:"libvirtURI,omitempty"`
	// KubernetesVersion is the minor of a new cluster. Parse leaves the field empty, since a running cluster keeps its own.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	ReserveResources  bool   `json:"reserveResources,omitempty"`
}

// PlatformDefaults are the defaults that depend on the platform.
type PlatformDefaults struct {
	// Replicas is the size of a pool.
	Replicas int `json:"replicas,omitempty"`
	// MachineNetwork is zero where the platform picks a /24 itself.
	MachineNetwork netip.Prefix `json:"machineNetwork,omitzero"`
	// Addons is empty, and not nil, where there are none.
	Addons []string `json:"addons,omitzero"`
}

// CurrentDefaults returns the defaults of a new directory. To change a default, set it here.
func CurrentDefaults() Defaults {
	defaults := firstDefaults()
	defaults.ReserveResources = true
	return defaults
}

// Format1Defaults returns the defaults of the directories of state format 1, which record none.
func Format1Defaults() Defaults {
	return firstDefaults()
}

// firstDefaults holds the default that each field had when it was added. No value in it may change.
func firstDefaults() Defaults {
	platforms := map[string]PlatformDefaults{}
	for name, traits := range allTraits {
		platforms[name] = PlatformDefaults{Replicas: traits.replicas, MachineNetwork: traits.machineNetwork, Addons: defaultAddons(name)}
	}
	return Defaults{
		Platforms:         platforms,
		ComputeName:       "worker",
		MaxUnavailable:    1,
		Publish:           "External",
		NetworkType:       builtInNetwork,
		ClusterNetwork:    netip.MustParsePrefix("10.128.0.0/14"),
		HostPrefix:        23,
		ServiceNetwork:    netip.MustParsePrefix("172.30.0.0/16"),
		DNSDomain:         "cluster.local",
		TrustBundlePolicy: "Proxyonly",
		AWSOSImage:        "flatcar-stable",
		LibvirtURI:        "qemu:///system",
		KubernetesVersion: "1.34",
	}
}

// filledIn returns a copy in which each field that d lacks has its first default.
func (d Defaults) filledIn() Defaults {
	first := firstDefaults()
	for name, platform := range first.Platforms {
		recorded := d.Platforms[name]
		recorded.Replicas = cmp.Or(recorded.Replicas, platform.Replicas)
		recorded.MachineNetwork = cmp.Or(recorded.MachineNetwork, platform.MachineNetwork)
		if recorded.Addons == nil {
			recorded.Addons = platform.Addons
		}
		first.Platforms[name] = recorded
	}
	return Defaults{
		Platforms:         first.Platforms,
		ComputeName:       cmp.Or(d.ComputeName, first.ComputeName),
		MaxUnavailable:    cmp.Or(d.MaxUnavailable, first.MaxUnavailable),
		Publish:           cmp.Or(d.Publish, first.Publish),
		NetworkType:       cmp.Or(d.NetworkType, first.NetworkType),
		ClusterNetwork:    cmp.Or(d.ClusterNetwork, first.ClusterNetwork),
		HostPrefix:        cmp.Or(d.HostPrefix, first.HostPrefix),
		ServiceNetwork:    cmp.Or(d.ServiceNetwork, first.ServiceNetwork),
		DNSDomain:         cmp.Or(d.DNSDomain, first.DNSDomain),
		TrustBundlePolicy: cmp.Or(d.TrustBundlePolicy, first.TrustBundlePolicy),
		AWSOSImage:        cmp.Or(d.AWSOSImage, first.AWSOSImage),
		LibvirtURI:        cmp.Or(d.LibvirtURI, first.LibvirtURI),
		KubernetesVersion: cmp.Or(d.KubernetesVersion, first.KubernetesVersion),
		ReserveResources:  d.ReserveResources,
	}
}

// on returns a platform's defaults. Those of none stand in for a missing platform, so that the other rules can run.
func (d Defaults) on(platform Platform) PlatformDefaults {
	return d.Platforms[cmp.Or(platform.Name(), "none")]
}
