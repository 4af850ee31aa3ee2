package installconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withoutPlatform = "apiVersion: v1\nbaseDomain: example.test\nmetadata: {name: demo}\n"

func onAWSWith(keys string) string {
	return withoutPlatform + "platform: {aws: {region: us-east-1, " + keys + "}}\n"
}

func TestKeysOfRedHatsInstallerAreReadAsOurs(t *testing.T) {
	for theirs, ours := range map[string]string{
		onAWSWith("amiID: ami-1"): onAWSWith("defaultMachinePlatform: {amiID: ami-1}"),
		onAWSWith("vpc: {subnets: [{id: subnet-a}, {id: subnet-b, roles: []}]}"):                                                 onAWSWith("subnets: [subnet-a, subnet-b]"),
		onAWSWith("vpc: {}, lbType: NLB, ipFamily: IPv4, defaultMachinePlatform: {cpuOptions: {confidentialCompute: Disabled}}"): onAWSWith("defaultMachinePlatform: {}"),
		onLocal + "kind: InstallConfig\nnetworking: {clusterNetworkMTU: 1300}":                                                   onLocal + "networking: {mtu: 1300}",
	} {
		assert.Equal(t, mustParse(t, ours), mustParse(t, theirs), theirs)
	}
}

func TestOtherKeysOfRedHatsInstallerAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		onAWSWith("hostedZone: Z1"): "platform.aws.hostedZone: is not supported: a cluster gets a private zone",
		onAWSWith("vpc: {subnets: [{id: subnet-a, roles: [{type: ClusterNode}]}]}"):     "platform.aws.vpc: the roles of subnets",
		onAWSWith("vpc: {subnets: [subnet-a]}"):                                         "each have an id",
		onAWSWith("subnets: [subnet-a], vpc: {subnets: [{id: subnet-b}]}"):              "disagrees",
		onAWSWith("defaultMachinePlatform: {hostPlacement: {affinity: DedicatedHost}}"): "write affinity: AnyAvailable",
		onLocal + "featureGates: [A=true]":                                              "kubernetes.featureGates",

		withoutPlatform + "platform: {openstack: {externalNetwork: a, computeFlavor: b, ingressFloatingIP: 192.0.2.1}}": "ingress shares the address",
	} {
		_, _, err := Parse([]byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "did you mean")
	}
}
