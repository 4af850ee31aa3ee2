package installconfig

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Any input is either refused with findings, or gives a config that can be
// written out and read back.
func FuzzParse(f *testing.F) {
	f.Add([]byte(onLocal + "compute: [&a {name: a}, {<<: [*a], name: b}]\nnetworking: {machineCIDR: 10.0.0.0/24, clusterNetworks: [{cidr: 10.4.0.0/16, hostSubnetLength: 8}]}"))
	for _, name := range samples {
		data, err := os.ReadFile("testdata/" + name + ".yaml")
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		config, _, err := Parse(data)
		if err != nil {
			var invalid *Error
			require.ErrorAs(t, err, &invalid)
			require.NotEmpty(t, invalid.Findings)
			return
		}
		written, err := json.Marshal(config)
		require.NoError(t, err)
		require.Equal(t, config, mustParse(t, string(written)))
	})
}

func TestEveryOverlapIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var networks []netip.Prefix
		overlaps := 0
		for range 5 {
			address := netip.AddrFrom4([4]byte{10, byte(random.IntN(16)), 0, 0})
			network := netip.PrefixFrom(address, 12+random.IntN(6)).Masked()
			for _, other := range networks {
				if network.Overlaps(other) {
					overlaps++
				}
			}
			networks = append(networks, network)
		}
		text := onNone + fmt.Sprintf("networking: {machineNetwork: [cidr: %s, cidr: %s, cidr: %s], clusterNetwork: [cidr: %s], serviceNetwork: [%s]}",
			networks[0], networks[1], networks[2], networks[3], networks[4])

		_, _, err := Parse([]byte(text))
		require.Equal(t, overlaps == 0, err == nil, text)
		require.Equal(t, overlaps, strings.Count(fmt.Sprint(err), " overlaps "), text)
	}
}
