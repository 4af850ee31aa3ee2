package installconfig

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestRoundTrip(t *testing.T) {
	for _, name := range samples {
		for format, marshal := range map[string]func(any) ([]byte, error){"JSON": json.Marshal, "YAML": yaml.Marshal} {
			t.Run(name+" as "+format, func(t *testing.T) {
				config := sample(t, name)
				data, err := marshal(config)
				require.NoError(t, err)
				assert.Equal(t, config, mustParse(t, string(data)))

				var decoded Config
				require.NoError(t, yaml.UnmarshalStrict(data, &decoded))
				assert.Empty(t, Diff(config, &decoded))
			})
		}
	}
}

func TestRedacted(t *testing.T) {
	for _, name := range samples {
		t.Run(name, func(t *testing.T) {
			config := sample(t, name)
			masked, err := json.Marshal(config.Redacted())
			require.NoError(t, err)
			assert.NotContains(t, string(masked), secret)
			assert.Contains(t, string(masked), mask)
			assert.Equal(t, sample(t, name), config, "the original changed")
		})
	}
	config := sample(t, "none")
	assert.Equal(t, "http://user:REDACTED@proxy.example.com:3128", config.Redacted().Proxy.HTTPProxy)
	assert.Equal(t, []string{"platform.none.releaseURL", "pullSecret", "proxy.httpProxy", "proxy.httpsProxy"}, Diff(config, config.Redacted()))
}

func TestDiff(t *testing.T) {
	for name, c := range map[string]struct {
		after string
		want  []string
	}{
		"a default spelt out": {onLocal + "controlPlane: {replicas: 1}", nil},
		"two fields":          {onLocal + "compute: [{replicas: 2}]\nsshKey: " + publicKey, []string{"compute[0].replicas", "sshKey"}},
		"a new pool":          {onLocal + "compute: [{name: worker}, {name: gpu}]", []string{"compute"}},
		"a new section":       {onLocal + "proxy: {httpProxy: 'http://proxy'}", []string{"proxy"}},
		"a network":           {onLocal + "networking: {clusterNetwork: [{cidr: 10.4.0.0/14}]}", []string{"networking.clusterNetwork[0].cidr"}},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := mustParse(t, onLocal), mustParse(t, c.after)
			assert.Equal(t, c.want, Diff(before, after))
			assert.Equal(t, c.want, Diff(after, before))
		})
	}
}

func TestUnfollowed(t *testing.T) {
	before := mustParse(t, onLocal+"compute: [{name: worker}, {name: gpu, labels: {a: b}}]")
	for name, c := range map[string]struct {
		after string
		want  []string
	}{
		"sizes and keys":   {"compute: [{name: gpu, replicas: 4, labels: {a: b}}, {name: worker}]\nsshKey: " + publicKey, nil},
		"one pool for two": {"compute: [{name: batch, labels: {a: c}}]", nil},
		"a pool's labels":  {"compute: [{name: gpu}]", []string{"compute[0].labels"}},
		"the masters":      {"controlPlane: {replicas: 3}", []string{"controlPlane.replicas"}},
	} {
		assert.Equal(t, c.want, Unfollowed(before, mustParse(t, onLocal+c.after)), name)
	}
}

func TestUnchangeable(t *testing.T) {
	onAWSWith := func(settings string) string {
		return header + "platform: {aws: {region: us-east-1, " + settings + "}}\n"
	}
	for name, c := range map[string]struct {
		after string
		want  []string
	}{
		"the version":      {strings.Replace(onAWS, "v1", "v1beta4", 1), nil},
		"pools":            {onAWS + "controlPlane: {labels: {a: b}}\ncompute: [{name: gpu, maxUnavailable: 2, platform: {aws: {type: m5.large}}}]", nil},
		"node settings":    {onAWS + "addons: []\nproxy: {httpProxy: 'http://proxy'}\nkubernetes: {featureGates: {A: true}}\nsshKey: " + publicKey, nil},
		"machine settings": {onAWSWith("defaultMachinePlatform: {type: m5.large}"), nil},
		"name and domain":  {strings.NewReplacer("demo", "other", "example.com", "example.org").Replace(onAWS), []string{"metadata.name", "baseDomain"}},
		"a platform's key": {onAWSWith("osImage: flatcar-beta"), []string{"platform.aws.osImage"}},
		"the platform":     {onNone, []string{"platform.none", "platform.aws"}},
		"the masters":      {onAWS + "controlPlane: {replicas: 5, platform: {aws: {type: m5.large}}}", nil},
		"network, publish": {onAWS + "networking: {mtu: 1400}\npublish: Internal", []string{"networking.mtu", "publish"}},
	} {
		after := mustParse(t, c.after)
		assert.Equal(t, c.want, Unchangeable(mustParse(t, onAWS), after), name)
		assert.Equal(t, mustParse(t, c.after), after, "%s: the config was changed", name)
	}
}

func TestMaxUnavailable(t *testing.T) {
	config := mustParse(t, onLocal+"compute: [{name: a}, {name: b, maxUnavailable: 4}]")
	assert.Equal(t, []int{1, 1, 4}, []int{config.ControlPlane.MaxUnavailable, config.Compute[0].MaxUnavailable, config.Compute[1].MaxUnavailable})
	testRefusals(t, map[string]refusal{
		"zero":        {onLocal + "compute: [{maxUnavailable: 0}]", "compute[0].maxUnavailable: with 0 no node"},
		"negative":    {onLocal + "compute: [{maxUnavailable: -1}]", "compute[0].maxUnavailable"},
		"two masters": {onLocal + "controlPlane: {replicas: 3, maxUnavailable: 2}", "controlPlane.maxUnavailable: masters change one at a time"},
	})
}

func TestAddonsDefaultByPlatform(t *testing.T) {
	assert.Empty(t, mustParse(t, onLocal).Addons)
	onNone := strings.Replace(onLocal, "local", "none", 1)
	assert.Equal(t, []string{"ingress"}, mustParse(t, onNone).Addons)
	assert.Empty(t, mustParse(t, onNone+"addons: []").Addons)
}
