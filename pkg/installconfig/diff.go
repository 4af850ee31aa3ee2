package installconfig

import (
	"reflect"
	"slices"
)

// Diff returns the paths of the fields that differ, as in "compute[0].replicas".
// A list that changed length, and a section that only one side has, are named
// as a whole. The paths hold no values, so they are safe to print.
func Diff(before, after *Config) []string {
	return configSchema().Diff("", reflect.ValueOf(before), reflect.ValueOf(after))
}

// Unchangeable returns the paths of the fields that differ and that a running cluster cannot follow.
func Unchangeable(before, after *Config) []string {
	return Diff(before.fixedFields(), after.fixedFields())
}

// fixedFields returns a config that holds only what is fixed once the cluster exists.
func (c *Config) fixedFields() *Config {
	return &Config{
		Metadata:   c.Metadata,
		BaseDomain: c.BaseDomain,
		Platform:   c.Platform.withoutMachineSettings(),
		Networking: c.Networking,
		Publish:    c.Publish,
	}
}

// withoutMachineSettings returns a copy without defaultMachinePlatform, which acts through the machines' manifests, and the host's ports.
func (p Platform) withoutMachineSettings() Platform {
	if p.Local != nil {
		p.Local = &Local{Host: &LocalHost{Mounts: p.Local.Shared().Mounts}}
	}
	if p.AWS != nil {
		p.AWS = new(*p.AWS)
		p.AWS.DefaultMachinePlatform = nil
	}
	if p.OpenStack != nil {
		p.OpenStack = new(*p.OpenStack)
		p.OpenStack.DefaultMachinePlatform, p.OpenStack.ClusterOSImage = nil, ""
	}
	if p.Libvirt != nil {
		p.Libvirt = new(*p.Libvirt)
		p.Libvirt.DefaultMachinePlatform = nil
	}
	if p.None != nil {
		p.None = new(*p.None)
		p.None.Hosts = nil
	}
	return p
}

// Unfollowed is Diff without the edits that a running cluster can follow: compute
// pools that come, go or change their size, the SSH keys and the pull secret.
//
// Deprecated: a running cluster follows more edits than these. Use Unchangeable.
func Unfollowed(before, after *Config) []string {
	followed := *before
	followed.SSHKey, followed.PullSecret = after.SSHKey, after.PullSecret
	followed.Compute = slices.Clone(after.Compute)
	for n, pool := range after.Compute {
		if i := slices.IndexFunc(before.Compute, func(old Pool) bool { return old.Name == pool.Name }); i >= 0 {
			followed.Compute[n] = before.Compute[i]
			followed.Compute[n].Replicas = pool.Replicas
			followed.Compute[n].MaxUnavailable = pool.MaxUnavailable
		}
	}
	return Diff(&followed, after)
}

// SharedImage returns the OS image of a platform that has one for all pools, and so none in the machines' manifests.
func (p Platform) SharedImage() string {
	if p.OpenStack != nil {
		return p.OpenStack.ClusterOSImage
	}
	return ""
}
