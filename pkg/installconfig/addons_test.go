package installconfig

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

const unplaced = "apiVersion: v1\nbaseDomain: example.test\nmetadata: {name: a}\n"

func TestServiceAddresses(t *testing.T) {
	site := api.Site{MachineNetwork: []netip.Prefix{netip.MustParsePrefix("10.0.7.0/24")}}
	for text, want := range map[string]string{
		"platform: local": "[10.0.7.224/28 10.0.7.240/29 10.0.7.248/30 10.0.7.252/31 10.0.7.254/32]",
		"platform: none\nloadBalancerAddresses: 10.0.3.3 - 10.0.3.5": "[10.0.3.3/32 10.0.3.4/31]",
		"platform: none\nloadBalancerAddresses: 10.0.3.0/24":         "[10.0.3.0/24]",
		"platform: none\nloadBalancerAddresses: 10.0.3.9":            "[10.0.3.9/32]",
	} {
		config, _, err := Parse([]byte(unplaced + "addons: [loadbalancer]\n" + text))
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(config.ServiceAddresses(site).Prefixes()))
		config.Addons = nil
		assert.Empty(t, config.ServiceAddresses(site).Prefixes())
	}
}

func TestRefusedAddonsAndHostSettings(t *testing.T) {
	const balanced = "addons: [loadbalancer]\nplatform: "
	for text, want := range map[string]string{
		balanced + "none": "loadBalancerAddresses: is required",
		balanced + "none\nloadBalancerAddresses: 10.0.0.9-10.0.0.1":             "is no range",
		balanced + "none\nloadBalancerAddresses: 10.1.0.0/24":                   "must lie in one of networking.machineNetwork",
		balanced + "local\nloadBalancerAddresses: 10.0.0.9":                     "remove the key",
		balanced + "local\ncompute: [{replicas: 220}]":                          "leaves addresses for 214 machines",
		"addons: [storage-aws]\nplatform: {aws: {region: us-east-1}}":           "storage-aws",
		"platform: {local: {host: {mounts: [{hostPath: a, nodePath: /var/}]}}}": "overlaps /var/lib/cluster",
		"platform: {local: {host: {ports: [{hostPort: 80, nodePort: 8080}]}}}":  "must be 80, 443, or a NodePort",
		"platform: {local: {host: {registryPorts: [5001, 5001]}}}":              "given twice",
	} {
		_, _, err := Parse([]byte(unplaced + text))
		assert.ErrorContains(t, err, want)
	}
}
