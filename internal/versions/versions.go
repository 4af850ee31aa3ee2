// Package versions compares versions by their minors.
package versions

import (
	"strconv"
	"strings"
)

// MinorOf cuts the patch off a version.
func MinorOf(version string) string {
	parts := strings.SplitN(version, ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// MinorsApart counts the minors from one version to another of the same major. It is negative if that one is older.
func MinorsApart(from, to string) int {
	number := func(version string) int {
		_, minor, _ := strings.Cut(MinorOf(version), ".")
		n, _ := strconv.Atoi(minor) // a component that is missing has no version
		return n
	}
	return number(to) - number(from)
}

// Next returns the minor after a version's.
func Next(version string) string {
	major, _, _ := strings.Cut(version, ".")
	return major + "." + strconv.Itoa(MinorsApart(major+".0", version)+1)
}
