package aws

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/internal/zoning"
)

// parsed takes the inside of platform.aws, and further top-level keys.
func parsed(t *testing.T, settings, more string) *installconfig.Config {
	config, _, err := installconfig.Parse([]byte(
		"apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: demo}\nplatform: {aws: {region: us-east-1, " + settings + "}}\n" + more))
	require.NoError(t, err)
	return config
}

func TestDefaultsAreWhatTheZonesOffer(t *testing.T) {
	zones := []string{"a", "b", "c", "d", "e"}
	for name, test := range map[string]struct {
		needs   zoning.Needs
		offered map[string][]string
		zones   []string
		kind    string
		err     string
	}{
		"the first type, in three zones": {
			needs: zoning.Needs{Type: true}, offered: map[string][]string{"m6i.large": zones, "m5.large": zones},
			zones: []string{"a", "b", "c"}, kind: "m6i.large",
		},
		"a later type that leaves more zones": {
			needs: zoning.Needs{Type: true}, offered: map[string][]string{"m6i.large": {"a"}, "m5.large": {"e", "b", "d"}},
			zones: []string{"b", "d", "e"}, kind: "m5.large",
		},
		"a type for the zones that a pool names": {
			needs: zoning.Needs{Type: true, InZones: []string{"e"}}, offered: map[string][]string{"m6i.large": {"a", "b", "c"}, "m5.large": {"a", "e"}},
			zones: []string{"a", "e"}, kind: "m5.large",
		},
		"zones for the type that a pool names": {
			needs: zoning.Needs{ForTypes: []string{"p5.48xlarge"}}, offered: map[string][]string{"p5.48xlarge": {"d"}}, zones: []string{"d"},
		},
		"every zone of the user's subnets": {needs: zoning.Needs{Subnets: make([]string, 5)}, zones: zones},
		"an unknown type":                  {needs: zoning.Needs{ForTypes: []string{"m5.lage"}}, err: "offers m5.lage"},
		"no default type":                  {needs: zoning.Needs{Type: true}, err: "give each pool a type"},
	} {
		t.Run(name, func(t *testing.T) {
			chosen, err := test.needs.Choose(defaultTypes, zones, test.offered)
			if test.err != "" {
				require.ErrorContains(t, err, test.err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.zones, chosen.Zones)
			assert.Equal(t, test.kind, chosen.Type)
		})
	}
}

func TestALaterPoolHasDefaultsThatTheInstallDidNotNeed(t *testing.T) {
	config := parsed(t, "", "controlPlane: {platform: {aws: {type: m5.xlarge, zones: [us-east-1f]}}}\ncompute: [{name: later}]")
	values, err := new(Platform).Specs(config, api.Site{}, config.Compute[0])
	require.NoError(t, err)
	assert.Contains(t, string(values[0]), `"instanceType":"m6i.large","placement":{"availabilityZones":["us-east-1f"]}`)
}

func TestSiteAsksNothingThatItKnows(t *testing.T) {
	// With a profile that does not exist, any look-up fails before it reaches the network.
	t.Setenv("AWS_PROFILE", "no such profile")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	open := parsed(t, "", "")
	_, err := new(Platform).Site(t.Context(), open, api.Site{})
	require.ErrorContains(t, err, "no such profile")

	earlier, err := json.Marshal(zoning.Choices{For: needsOf(open), Zones: []string{"us-east-1f"}, Type: "m5.large"})
	require.NoError(t, err)
	site, err := new(Platform).Site(t.Context(), parsed(t, "userTags: {a: b}", "compute: [{replicas: 9}]"), api.Site{Choices: earlier})
	require.NoError(t, err)
	assert.JSONEq(t, string(earlier), string(site.Choices))

	_, err = new(Platform).Site(t.Context(), parsed(t, "defaultMachinePlatform: {type: m5.large, zones: [us-east-1a]}", ""), api.Site{})
	assert.NoError(t, err)
}
