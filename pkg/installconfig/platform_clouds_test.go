package installconfig

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func onCloud(name, platform, more string) []byte {
	return []byte("apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: " + name + "}\nplatform: {" + platform + "}\n" + more)
}

func TestGCPAndDigitalOceanRefusals(t *testing.T) {
	gcp := func(more string) string { return "gcp: {projectID: example-project, region: us-east1, " + more + "}" }
	ocean := func(more string) string { return "digitalocean: {region: fra1, " + more + "}" }
	for _, test := range [][4]string{
		{"1st", gcp(""), "", "must start with a letter"},
		{"my-google", gcp(""), "", "nor contain google"},
		{"demo", "gcp: {projectID: My Project, region: us-east1}", "", "is not a project's ID"},
		{"demo", "gcp: {projectID: example-project, region: us-east1-b}", "", "is not a region"},
		{"demo", gcp("network: mine"), "", "computeSubnet: is required for an existing network"},
		{"demo", gcp("networkProjectID: example-host"), "", "network: is required for an existing network"},
		{"demo", gcp("userLabels: [{key: Team}]"), "", "userLabels[0].key"},
		{"demo", gcp("userLabels: [{key: kubernetes-io-cluster-x}]"), "", "this label is reserved"},
		{"demo", gcp("defaultMachinePlatform: {zones: [us-east10-b]}"), "", "is not a zone of us-east1"},
		{"demo", gcp("defaultMachinePlatform: {spot: true}"), "", "masters cannot be Spot VMs"},
		{"demo", gcp(""), "controlPlane: {platform: {gcp: {spot: true}}}", "masters cannot be Spot VMs"},
		{"demo", gcp("defaultMachinePlatform: {secureBoot: Enabled}"), "", "without Secure Boot"},
		{"demo", gcp("defaultMachinePlatform: {osDisk: {encryptionKey: {kmsKey: {name: a/b, keyRing: r, location: global}}}}"), "", "is not a key's name"},
		{"demo", gcp("defaultMachinePlatform: {type: n4-standard-2, osDisk: {diskType: pd-ssd}}"), "", "cannot have a pd-ssd disk"},
		{"demo", gcp(""), "compute: [{platform: {gcp: {accelerators: [{type: nvidia-tesla-t4, count: 1}]}}}]", "need a type that takes them"},
		{"demo", ocean("defaultMachinePlatform: {size: gpu-h100x1-80gb}"), "", "a destroy would miss them"},
		{"demo", "digitalocean: {region: Frankfurt}", "", "is not a region's slug"},
		{"demo", ocean("vpcUUID: mine"), "", "is not a VPC's ID"},
		{"demo", ocean(`tags: ["OpenShift-Install:x:node"]`), "", "this tag is reserved"},
		{"demo", ocean(""), "publish: Internal", "Internal is not supported"},
		{"demo", ocean(""), "networking: {machineNetwork: [{cidr: 10.0.0.0/12}]}", "cannot be a VPC's range"},
	} {
		t.Run(strings.Join(test[:3], " "), func(t *testing.T) {
			_, _, err := Parse(onCloud(test[0], test[1], test[2]))
			assert.ErrorContains(t, err, test[3])
		})
	}
}

func TestGCPPoolTakesWhatItLacksFromTheDefaults(t *testing.T) {
	config, _, err := Parse(onCloud("demo", "gcp: {projectID: example-project, region: us-east1, defaultMachinePlatform: {tags: [a], osDisk: {diskSizeGB: 99}}}",
		"compute: [{platform: {gcp: {spot: true, osDisk: {diskType: pd-balanced}}}}]"))
	require.NoError(t, err)
	assert.Equal(t, GCPPool{Tags: []string{"a"}, Spot: true, OSDisk: GCPDisk{DiskSizeGB: 99, DiskType: "pd-balanced"}}, config.Platform.GCP.Pool(config.Compute[0]))
}
