package installconfig

import "reflect"

// Diff returns the paths of the fields that differ, as in "compute[0].replicas".
// A list that changed length, and a section that only one side has, are named
// as a whole. The paths hold no values, so they are safe to print.
func Diff(before, after *Config) []string {
	return configSchema().Diff("", reflect.ValueOf(before), reflect.ValueOf(after))
}
