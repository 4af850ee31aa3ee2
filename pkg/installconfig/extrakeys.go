package installconfig

import (
	"reflect"
	"strconv"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

type extraKeysByType = map[reflect.Type][]schema.Extra

// extraKeys lists the keys that files written for Red Hat's installer hold
// besides our fields. A key is harmless only if the cluster is what the user
// asked for without it.
var extraKeys = extraKeysByType{
	reflect.TypeFor[Config](): {
		{Name: "imageContentSources", Current: "imageDigestSources"},
		{Name: "arbiter", Refusal: "every member of etcd is a master; give controlPlane three replicas"},
		{Name: "bootstrapInPlace", Notice: "a cluster always starts from a separate bootstrap machine"},
		{Name: "capabilities", Notice: "OpenShift's optional operators are not installed"},
		{Name: "clusterID", Notice: "each cluster gets an ID of its own"},
		{Name: "credentialsMode", Notice: "the cluster is never given your cloud credentials"},
		{Name: "cpuPartitioningMode", Harmless: []string{"None"}, Refusal: "CPUs are not partitioned"},
		{Name: "featureGates", Refusal: "these are OpenShift's gates; put those of Kubernetes in kubernetes.featureGates"},
		{Name: "featureSet", Harmless: []string{"Default"}, Refusal: "feature sets belong to OpenShift's operators"},
		{Name: "fips", Harmless: falseWords, Refusal: "the components are not FIPS validated"},
		{Name: "kind"},
		{Name: "machines", Refusal: "move the master pool to controlPlane, and list the others under compute"},
		{Name: "operatorPublishingStrategy", Refusal: "the API and ingress are published alike; set publish"},
		{Name: "osImageStream", Refusal: "machines do not run RHEL; the platform's settings choose their image"},
		{Name: "pki", Refusal: "the authorities always have ECDSA keys on P-256"},
	},
	reflect.TypeFor[Metadata](): {
		{Name: "creationTimestamp"},
	},
	reflect.TypeFor[Pool](): {
		{Name: "architecture", Harmless: []string{"amd64"}, Refusal: "machines are amd64"},
		{Name: "diskSetup", Refusal: "set up further disks in a snippet"},
		{Name: "fencing", Refusal: "masters are not fenced; three of them survive the loss of one"},
		{Name: "hyperthreading", Harmless: []string{"Enabled"}, Refusal: "hyperthreading is left as the machine has it"},
		{Name: "management", Notice: "the installer itself makes and replaces machines"},
		{Name: "osImageStream", Refusal: "machines do not run RHEL; the platform's settings choose their image"},
	},
	reflect.TypeFor[ImageSource](): {
		{Name: "sourcePolicy", Harmless: []string{"AllowContactingSource"}, Refusal: "the source is tried if no mirror has the image"},
	},
	reflect.TypeFor[Networking](): {
		{Name: "clusterNetworkMTU", Current: "mtu"},
		{Name: "clusterNetworks", Current: "clusterNetwork"},
		{Name: "machineCIDR", Current: "machineNetwork[0].cidr"},
		{Name: "ovnKubernetesConfig", Notice: "the pod network is not OVN, and has no subnets of its own"},
		{Name: "serviceCIDR", Current: "serviceNetwork[0]"},
		{Name: "type", Current: "networkType"},
	},
	reflect.TypeFor[ClusterNetwork](): {
		{Name: "hostSubnetLength", Current: "hostPrefix", Convert: hostPrefixOf, Notice: "the two add up to 32"},
	},
}

// hostPrefixOf passes on what it cannot convert, to be refused as a hostPrefix.
func hostPrefixOf(hostSubnetLength *yamltree.Node) (*yamltree.Node, error) {
	converted := *hostSubnetLength
	if bits, err := parseInteger(converted.Text); err == nil && bits <= 32 {
		converted.Text = strconv.Itoa(32 - bits)
	}
	return &converted, nil
}
