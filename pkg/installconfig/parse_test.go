package installconfig

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDefaults(t *testing.T) {
	for name, c := range map[string]struct {
		platform string
		replicas int
		machines string
	}{
		"local":     {"local", 1, "[]"},
		"none":      {"none", 3, "[{10.0.0.0/16}]"},
		"libvirt":   {"libvirt", 1, "[{192.168.126.0/24}]"},
		"aws":       {"{aws: {region: us-east-1}}", 3, "[{10.0.0.0/16}]"},
		"openstack": {"{openstack: {externalNetwork: public, computeFlavor: big}}", 3, "[{10.0.0.0/16}]"},
	} {
		t.Run(name, func(t *testing.T) {
			config, notices, err := Parse([]byte(header + "platform: " + c.platform))
			require.NoError(t, err)
			assert.Empty(t, notices)
			assert.Equal(t, name, config.Platform.Name())
			assert.Equal(t, Pool{Name: "master", Replicas: c.replicas, MaxUnavailable: 1}, config.ControlPlane)
			assert.Equal(t, []Pool{{Name: "worker", Replicas: c.replicas, MaxUnavailable: 1}}, config.Compute)

			network := config.Networking
			assert.Equal(t, c.machines, fmt.Sprint(network.MachineNetwork))
			assert.Equal(t, []ClusterNetwork{{netip.MustParsePrefix("10.128.0.0/14"), 23}}, network.ClusterNetwork)
			assert.Equal(t, []netip.Prefix{netip.MustParsePrefix("172.30.0.0/16")}, network.ServiceNetwork)
			assert.Equal(t, "cluster.local", network.DNSDomain)
			assert.True(t, network.BuiltIn())
		})
	}
}

func TestSpellingsOfOneConfig(t *testing.T) {
	const (
		pools     = onLocal + "compute: [{name: a, replicas: 2}, {name: b, replicas: 2}]"
		networks  = onNone + "networking: {machineNetwork: [{cidr: 10.1.0.0/16}], serviceNetwork: [10.2.0.0/16], clusterNetwork: [{cidr: 10.3.0.0/16, hostPrefix: 24}]}"
		openStack = header + "platform: {openstack: {externalNetwork: public, "
	)
	for name, c := range map[string]struct{ written, clean string }{
		"CRLF":              {strings.ReplaceAll(onLocal, "\n", "\r\n"), onLocal},
		"byte-order mark":   {"\ufeff" + onLocal, onLocal},
		"document markers":  {"# ours\n---\n" + onLocal + "---\n", onLocal},
		"JSON":              {"{\n\t\"apiVersion\":\"v1\",\"baseDomain\":\"example.com\",\"metadata\":{\"name\":\"demo\"},\"platform\":{\"local\":{}}}", onLocal},
		"letter case":       {"APIVERSION: V1\nbasedomain: example.com\nMetadata: {Name: demo}\nPlatform: {Local: {}}", onLocal},
		"v1beta3":           {strings.Replace(onLocal, "v1", "v1beta3", 1), onLocal},
		"absolute domain":   {strings.Replace(onLocal, ".com", ".com.", 1), onLocal},
		"platform name":     {header + "platform: none", onNone},
		"null platform":     {header + "platform:\n  none:", onNone},
		"other null":        {header + "platform: {aws: null, none: {}}", onNone},
		"empty values":      {onLocal + "controlPlane: {replicas: null, name: '', platform: {}}\ncompute: []\nproxy: {httpProxy: ''}\nnetworking:\nsshKey:", onLocal},
		"harmless keys":     {onLocal + "fips: no\nclusterID: x\ncontrolPlane: {name: cp, hyperthreading: Enabled, architecture: amd64}", onLocal},
		"Red Hat's network": {onLocal + "networking: {type: OpenshiftSDN}", onLocal},
		"quoted number":     {onLocal + `compute: [{name: a, replicas: "2"}, {name: b, replicas: '2'}]`, pools},
		"merge":             {onLocal + "compute: [&a {name: a, replicas: 2}, {<<: *a, name: b}]", pools},
		"block scalar":      {onLocal + "pullSecret: |+\n  {\n    \"auths\": {}\n  }\n\n", onLocal + `pullSecret: '{"auths":{}}'`},
		"old network keys":  {onNone + "networking: {machineCIDR: 10.1.0.0/16, serviceCIDR: 10.2.0.0/16, clusterNetworks: [{cidr: 10.3.0.0/16, hostSubnetLength: 8}]}", networks},
		"old keys agree":    {strings.Replace(networks, "networking: {", "networking: {machineCIDR: 10.1.0.0/16, clusterNetworks: [{cidr: 10.3.0.0/16, hostSubnetLength: 8}], ", 1), networks},
		"old mirror key":    {onLocal + "imageContentSources: [{source: a, mirrors: [b]}]", onLocal + "imageDigestSources: [{source: a, mirrors: [b]}]"},
		"old OpenStack keys": {
			openStack + "computeFlavor: big, lbFloatingIP: 192.0.2.1, trunkSupport: 1, defaultMachinePlatform: {rootVolume: {size: 30, type: ssd}}}}",
			openStack + "apiFloatingIP: 192.0.2.1, defaultMachinePlatform: {type: big, rootVolume: {size: 30, types: [ssd]}}}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, mustParse(t, c.clean), mustParse(t, c.written))
		})
	}
}

func TestTextStaysText(t *testing.T) {
	for _, name := range []string{"0123", "no", "true", "1e3", "0x1f", "1.10", "2024-01-02"} {
		config := mustParse(t, strings.Replace(onLocal, "demo", name, 1))
		assert.Equal(t, name, config.Metadata.Name)
	}
}

func TestValuesArrive(t *testing.T) {
	config := sample(t, "none")
	assert.Equal(t, "demo.example.com", config.ClusterDomain())
	assert.Equal(t, Pool{
		Name: "gpu", MaxUnavailable: 1,
		Labels:   map[string]string{"example.com/gpu": "", "Tier": "1", "tier": "no"},
		Taints:   []Taint{{Key: "gpu", Effect: "NoSchedule"}},
		Snippets: []string{"gpu.ign"},
	}, config.Compute[1])
	assert.Equal(t, json.RawMessage(`{"failSwapOn":false,"maxPods":50,"systemReserved":{"cpu":"500m"}}`), config.ControlPlane.Kubelet)
	assert.Equal(t, "52:54:00:a1:9c:ae", config.Platform.None.Hosts[0].MACAddress)
	assert.Equal(t, ".example.com,10.0.0.0/8,registry:5000", config.Proxy.NoProxy)
	assert.Len(t, config.SSHKeys(), 2)
	assert.Equal(t, publicKey, config.SSHKeys()[0])
	assert.True(t, strings.HasSuffix(config.AdditionalTrustBundle, "-----\n"))
	assert.Equal(t, map[string]string{"costCenter": "7536", "release": "1.10"}, sample(t, "aws").Platform.AWS.UserTags)
	assert.False(t, mustParse(t, onLocal+"networking: {networkType: Calico}").Networking.BuiltIn())
}

func TestNotices(t *testing.T) {
	for name, c := range map[string]struct {
		setting string
		level   Level
		want    string
	}{
		"even masters":      {"controlPlane: {replicas: 2}", Warning, "line 5: controlPlane.replicas: 2 masters"},
		"no workers":        {"compute: [{replicas: 0}]", Warning, "no workers"},
		"Docker's range":    {"networking: {serviceCIDR: 172.17.0.0/20}", Warning, "Docker"},
		"own network":       {"networking: {networkType: Cilium}", Warning, "no pod network is installed"},
		"placeholder auth":  {`pullSecret: '{"auths":{"fake":{"auth":"bar"}}}'`, Warning, "the auth for fake"},
		"Red Hat's network": {"networking: {networkType: ovnkubernetes}", Info, "selects the built-in VXLAN"},
		"credentialsMode":   {"credentialsMode: Manual", Info, "credentialsMode: has no effect"},
		"capabilities":      {"capabilities: {baselineCapabilitySet: None}", Info, "capabilities: has no effect"},
		"master's name":     {"controlPlane: {name: control}", Info, "always called master"},
	} {
		t.Run(name, func(t *testing.T) {
			_, notices, err := Parse([]byte(onLocal + c.setting))
			require.NoError(t, err)
			require.Len(t, notices, 1)
			assert.Equal(t, c.level, notices[0].Level)
			assert.Contains(t, notices[0].String(), c.want)
		})
	}
}

func TestFindingsAreCapped(t *testing.T) {
	text := onLocal
	for i := range maxFindings + 7 {
		text += fmt.Sprintf("stray%d: x\n", i)
	}
	_, _, err := Parse([]byte(text))
	var invalid *Error
	require.ErrorAs(t, err, &invalid)
	assert.Equal(t, []Finding{{Message: "and 7 more"}}, invalid.Findings[maxFindings:])
}

func BenchmarkParse(b *testing.B) {
	for _, pools := range []int{1, 100, 1000} {
		text := onNone + "networking: {clusterNetwork: [{cidr: 10.128.0.0/10}]}\ncompute:\n"
		for i := range pools {
			text += fmt.Sprintf("- {name: pool-%d, replicas: 1}\n", i)
		}
		b.Run(fmt.Sprint(pools, " pools"), func(b *testing.B) {
			for b.Loop() {
				mustParse(b, text)
			}
		})
	}
}
