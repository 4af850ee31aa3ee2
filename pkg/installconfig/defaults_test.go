package installconfig

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recordedDefaults(t *testing.T, record string) (defaults Defaults) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(record), &defaults))
	return defaults
}

// Running clusters rest on these values. A later field may be added to the file, and none may change.
func TestFormat1Defaults(t *testing.T) {
	text, err := json.Marshal(Format1Defaults())
	require.NoError(t, err)
	assert.JSONEq(t, readFile(t, "testdata/format1-defaults.json"), string(text))
}

func TestEveryPlatformHasDefaults(t *testing.T) {
	for _, name := range configSchema().Field("platform").Names() {
		assert.Positive(t, CurrentDefaults().Platforms[name].Replicas, name)
	}
}

func TestMissingDefaultIsTheFirst(t *testing.T) {
	assert.Equal(t, firstDefaults(), Defaults{}.filledIn())
	assert.Equal(t, firstDefaults(), recordedDefaults(t, `{"platforms": {"aws": {"replicas": 3}}, "hostPrefix": 23}`).filledIn())
}

func TestRecordedDefaultsAreUsed(t *testing.T) {
	defaults := recordedDefaults(t, `{
		"platforms": {"aws": {"replicas": 5, "machineNetwork": "10.9.0.0/16", "addons": []}, "libvirt": {"addons": ["metrics"]}},
		"computeName": "node", "maxUnavailable": 2, "publish": "Internal", "networkType": "Cilium", "clusterNetwork": "10.64.0.0/14",
		"hostPrefix": 24, "serviceNetwork": "172.31.0.0/16", "dnsDomain": "in.test", "awsOSImage": "flatcar-beta", "libvirtURI": "qemu:///session",
		"reserveResources": true}`)
	config, _, err := defaults.Parse([]byte(onAWS), nil)
	require.NoError(t, err)
	assert.Empty(t, config.Addons)
	assert.Equal(t, []string{"addons"}, Diff(config, mustParse(t, header+`
platform: {aws: {region: us-east-1, osImage: flatcar-beta}}
controlPlane: {replicas: 5}
compute: [{name: node, replicas: 5, maxUnavailable: 2}]
publish: Internal
networking:
  networkType: Cilium
  machineNetwork: [{cidr: 10.9.0.0/16}]
  clusterNetwork: [{cidr: 10.64.0.0/14, hostPrefix: 24}]
  serviceNetwork: [172.31.0.0/16]
  dnsDomain: in.test
`)))

	config, _, err = defaults.Parse([]byte(header+"platform: libvirt\npublish: External"), nil)
	require.NoError(t, err)
	assert.Equal(t, "qemu:///session", config.Platform.Libvirt.URI)
	assert.Equal(t, []string{"metrics"}, config.Addons)
}
