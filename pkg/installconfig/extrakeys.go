package installconfig

import (
	"reflect"
	"strconv"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// extraKeys lists the keys that files written for Red Hat's installer hold
// besides our fields. A key is harmless only if the cluster is what the user
// asked for without it.
var extraKeys = map[reflect.Type][]schema.Extra{
	reflect.TypeFor[Config](): {
		{Name: "imageContentSources", Current: "imageDigestSources"},
		{Name: "bootstrapInPlace", Notice: "a cluster always starts from a separate bootstrap machine"},
		{Name: "capabilities", Notice: "OpenShift's optional operators are not installed"},
		{Name: "clusterID", Notice: "each cluster gets an ID of its own"},
		{Name: "credentialsMode", Notice: "nothing in the cluster uses cloud credentials"},
		{Name: "cpuPartitioningMode", Harmless: []string{"None"}, Refusal: "CPUs are not partitioned"},
		{Name: "featureSet", Harmless: []string{"Default"}, Refusal: "feature sets belong to OpenShift's operators"},
		{Name: "fips", Harmless: falseWords, Refusal: "the components are not FIPS validated"},
		{Name: "machines", Refusal: "move the master pool to controlPlane, and list the others under compute"},
	},
	reflect.TypeFor[Metadata](): {
		{Name: "creationTimestamp"},
	},
	reflect.TypeFor[Pool](): {
		{Name: "architecture", Harmless: []string{"amd64"}, Refusal: "machines are amd64"},
		{Name: "hyperthreading", Harmless: []string{"Enabled"}, Refusal: "hyperthreading is left as the machine has it"},
	},
	reflect.TypeFor[Networking](): {
		{Name: "clusterNetworks", Current: "clusterNetwork"},
		{Name: "machineCIDR", Current: "machineNetwork[0].cidr"},
		{Name: "serviceCIDR", Current: "serviceNetwork[0]"},
		{Name: "type", Current: "networkType"},
	},
	reflect.TypeFor[ClusterNetwork](): {
		{Name: "hostSubnetLength", Current: "hostPrefix", Convert: hostPrefixOf, Notice: "the two add up to 32"},
	},
	reflect.TypeFor[OpenStack]():           openStackExtraKeys,
	reflect.TypeFor[OpenStackRootVolume](): openStackRootVolumeExtraKeys,
	reflect.TypeFor[LibvirtPool]():         libvirtPoolExtraKeys,
}

// hostPrefixOf passes on what it cannot convert, to be refused as a hostPrefix.
func hostPrefixOf(hostSubnetLength string) string {
	bits, err := parseInteger(hostSubnetLength)
	if err != nil || bits > 32 {
		return hostSubnetLength
	}
	return strconv.Itoa(32 - bits)
}
