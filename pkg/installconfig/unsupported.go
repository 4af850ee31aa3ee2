package installconfig

import (
	"reflect"
	"slices"
)

// unsupported lists the fields that are read and checked, but that this
// release cannot act on. The reference marks them.
var unsupported = []string{
	"controlPlane.labels", "compute.labels",
	"controlPlane.taints", "compute.taints",
	"controlPlane.snippets", "compute.snippets",
	"controlPlane.kubelet", "compute.kubelet",
	"kubernetes.apiServer",
	"kubernetes.featureGates",
	"imageDigestSources",
	"addons",
}

// Unsupported returns the paths of the fields that are set although this
// release cannot act on them. To create a cluster from such a config would be
// to ignore them.
func (c *Config) Unsupported() []string {
	return configSchema().Set("", reflect.ValueOf(c), unsupported)
}

func isUnsupported(path string) bool {
	return slices.Contains(unsupported, path)
}
