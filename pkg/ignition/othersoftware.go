package ignition

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_3/types"
)

type foreignPath struct{ prefix, reader, instead string }

// otherSoftware lists where OpenShift's hosts keep the settings of programs that our nodes do not run. The first match counts.
var otherSoftware = []foreignPath{
	{"/etc/containers/registries.conf", "CRI-O", "set imageDigestSources for mirrors"},
	{"/etc/containers/certs.d/", "CRI-O", "set additionalTrustBundle for a registry's CA"},
	{"/etc/docker/certs.d/", "CRI-O", "set additionalTrustBundle for a registry's CA"},
	{"/etc/containers/auth.json", "CRI-O", "set pullSecret for logins"},
	{"/etc/containers/policy.json", "CRI-O", "containerd pulls from every registry, and checks no signatures"},
	{"/etc/containers/registries.d/", "CRI-O", "containerd checks no signatures"},
	{"/etc/containers/storage.conf", "CRI-O", "containerd keeps images in /var/lib/containerd"},
	{"/etc/crio/", "CRI-O", "set a pool's kubelet for the limits of pods and logs, and imageDigestSources for mirrors"},
	{"/etc/sysconfig/crio", "CRI-O", "set proxy for a proxy"},
	{"/etc/systemd/system/crio.service", "CRI-O", "set proxy for a proxy, or give containerd.service the drop-in"},
	{"/etc/kubernetes/kubelet.conf", "OpenShift's kubelet", "set a pool's kubelet"},
	{"/etc/openshift/kubelet.conf.d/", "OpenShift's kubelet", "set a pool's kubelet"},
	{"/etc/kubernetes/openshift-workload-pinning", "OpenShift's kubelet", "set reservedSystemCPUs in a pool's kubelet"},
	{"/etc/node-sizing", "OpenShift's kubelet", "set systemReserved in a pool's kubelet"},
	{"/etc/mco/", "OpenShift's machine config operator", "set proxy for a proxy"},
}

// forOtherSoftware warns of the files and units that are written, and that no part of the cluster reads.
func forOtherSoftware(config types.Config) (warnings []string) {
	names := paths(config.Storage)
	for _, unit := range config.Systemd.Units {
		names = append(names, "/etc/systemd/system/"+unit.Name)
	}
	for _, name := range names {
		i := slices.IndexFunc(otherSoftware, func(o foreignPath) bool { return strings.HasPrefix(name, o.prefix) })
		if i >= 0 {
			warnings = append(warnings, fmt.Sprintf("%q is for %s, which the nodes do not run; %s", name, otherSoftware[i].reader, otherSoftware[i].instead))
		}
	}
	return warnings
}
