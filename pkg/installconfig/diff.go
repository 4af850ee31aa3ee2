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

// Unfollowed is Diff without the edits that a running cluster can follow: compute
// pools that come, go or change their size, the SSH keys and the pull secret.
func Unfollowed(before, after *Config) []string {
	followed := *before
	followed.SSHKey, followed.PullSecret = after.SSHKey, after.PullSecret
	followed.Compute = slices.Clone(after.Compute)
	for n, pool := range after.Compute {
		if i := slices.IndexFunc(before.Compute, func(old Pool) bool { return old.Name == pool.Name }); i >= 0 {
			followed.Compute[n] = before.Compute[i]
			followed.Compute[n].Replicas = pool.Replicas
		}
	}
	return Diff(&followed, after)
}
