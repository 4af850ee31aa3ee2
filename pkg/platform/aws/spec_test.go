package aws

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

var twoZones = api.Site{Choices: json.RawMessage(`{"for": {"zones": true}, "zones": ["us-east-1a", "us-east-1b"], "type": "m6i.large"}`)}

func TestAPoolsSettingsGoBeforeTheDefaults(t *testing.T) {
	config := parsed(t, "defaultMachinePlatform: {amiID: ami-1, additionalSecurityGroupIDs: [sg-1], rootVolume: {size: 50, iops: 4000}}",
		"compute: [{platform: {aws: {type: c5.large, additionalSecurityGroupIDs: [sg-2], rootVolume: {type: gp2}, spotMarketOptions: {}}}}]")

	masters, err := new(Platform).Specs(config, twoZones, config.ControlPlane)
	require.NoError(t, err)
	require.Len(t, masters, 2)
	assert.JSONEq(t, `{
		"apiVersion": "machine.openshift.io/v1beta1", "kind": "AWSMachineProviderConfig",
		"instanceType": "m6i.large", "ami": {"id": "ami-1"}, "placement": {"availabilityZone": "us-east-1b"},
		"blockDevices": [{"ebs": {"volumeSize": 50, "volumeType": "gp3", "iops": 4000}}], "securityGroups": [{"id": "sg-1"}]
	}`, string(masters[1]))

	workers, err := new(Platform).Specs(config, twoZones, config.Compute[0])
	require.NoError(t, err)
	require.Len(t, workers, 1)
	assert.JSONEq(t, `{
		"apiVersion": "machine.openshift.io/v1beta1", "kind": "AWSMachineProviderConfig",
		"instanceType": "c5.large", "ami": {"id": "ami-1"}, "placement": {"availabilityZones": ["us-east-1a", "us-east-1b"]},
		"blockDevices": [{"ebs": {"volumeSize": 50, "volumeType": "gp2"}}], "securityGroups": [{"id": "sg-2"}], "spotMarketOptions": {}
	}`, string(workers[0]))
	assert.NoError(t, new(Platform).CheckSpec(config, "worker", workers[0]))
}

func TestAnEditedSpecIsChecked(t *testing.T) {
	config := parsed(t, "", "")
	specs, err := new(Platform).Specs(config, twoZones, config.ControlPlane)
	require.NoError(t, err)
	require.NoError(t, new(Platform).CheckSpec(config, api.MasterPool, specs[0]))

	for name, edit := range map[string]struct{ from, to, want string }{
		"a field that we cannot honour": {`"kind"`, `"publicIp":true,"kind"`, "cannot honour publicIp"},
		"another kind":                  {"AWSMachine", "GCPMachine", "AWSMachineProviderConfig"},
		"no type":                       {"m6i.large", "", "instanceType is required"},
		"a second volume":               {`[{"ebs"`, `[{},{"ebs"`, "one item"},
		"an unknown volume type":        {"gp3", "gp9", "gp2, gp3"},
		"a volume that needs iops":      {"gp3", "io2", "is required for an io2 volume"},
		"a zone of another region":      {"us-east-1a", "eu-west-1a", "not a zone of us-east-1"},
		"several zones":                 {`"availabilityZone":"us-east-1a"`, `"availabilityZones":["us-east-1a"]`, "a master needs"},
		"a spot master":                 {`"kind"`, `"spotMarketOptions":{},"kind"`, "cannot be spot"},
	} {
		t.Run(name, func(t *testing.T) {
			edited := strings.Replace(string(specs[0]), edit.from, edit.to, 1)
			assert.ErrorContains(t, new(Platform).CheckSpec(config, api.MasterPool, json.RawMessage(edited)), edit.want)
		})
	}
}
