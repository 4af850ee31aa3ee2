package local

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

func TestFreeNetwork(t *testing.T) {
	network, err := freeNetwork(prefixes("10.0.0.0/8", "192.168.128.0/18", "192.168.192.0/19", "192.168.224.0/20", "192.168.240.0/21",
		"192.168.248.0/22", "192.168.252.0/23", "192.168.254.7/32"))
	require.NoError(t, err)
	assert.Equal(t, "192.168.255.0/24", network.String())

	_, err = freeNetwork(prefixes("10.0.0.0/8", "192.168.0.0/16", "172.16.0.0/12"))
	assert.ErrorContains(t, err, "networking.machineNetwork")
}

func TestSiteKeepsItsNetworkWhileItFits(t *testing.T) {
	earlier := api.Site{MachineNetwork: prefixes("10.200.7.0/24")}
	site := func(networking string) api.Site {
		config, _, err := installconfig.Parse([]byte("{apiVersion: v1, baseDomain: a.test, metadata: {name: b}, platform: {local: {}}, networking: {" + networking + "}}"))
		require.NoError(t, err)
		site, err := New(nil).Site(t.Context(), config, earlier)
		require.NoError(t, err)
		return site
	}
	assert.Equal(t, "10.200.7.2", site("").APIAddress.String())
	assert.Equal(t, "10.9.0.2", site("machineNetwork: [{cidr: 10.9.0.0/24}]").APIAddress.String())
	assert.False(t, site("serviceNetwork: [10.200.0.0/16]").MachineNetwork[0].Overlaps(netip.MustParsePrefix("10.200.0.0/16")))
}

// Later releases must find what this one made.
func TestNamesOnTheHost(t *testing.T) {
	c := cluster{infraID: "demo-kgvh5", dir: stateRoot + "/demo-kgvh5"}
	assert.Equal(t, "oi7de0181c", c.bridge())
	assert.Equal(t, "openshift-install-demo-kgvh5", c.mark())
	assert.Equal(t, "/var/lib/openshift-install/demo-kgvh5/machines/demo-kgvh5-bootstrap", c.bootstrap().Dir())
}
