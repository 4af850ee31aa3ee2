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
	fixed := &Config{Metadata: c.Metadata, BaseDomain: c.BaseDomain, Networking: c.Networking, Publish: c.Publish}
	if _, settings := c.Platform.chosen(); settings != nil {
		fixed.Platform = settings.fixed()
	}
	return fixed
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
