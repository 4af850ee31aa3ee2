//go:build e2e

// Package e2e installs real clusters with the built binary.
package e2e

import (
	"encoding/json"
	"net/netip"
	"regexp"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// gateway is the address that the kubeconfig dials.
func gateway(t testing.TB, d *harness.Dir) netip.Addr {
	match := regexp.MustCompile(`https://([0-9.]+):6443`).FindStringSubmatch(d.Read("auth/kubeconfig"))
	require.NotNil(t, match)
	return netip.MustParseAddr(match[1])
}

func nodeAddress(t testing.TB, d *harness.Dir, suffix string) string {
	return d.Kubectl("get", "node", d.Machine(suffix).Name(), "-o", `jsonpath={.status.addresses[?(@.type=="InternalIP")].address}`).OK(t)
}

func readIgnition(t testing.TB, d *harness.Dir, name string) types.Config {
	var config types.Config
	require.NoError(t, json.Unmarshal([]byte(d.Read(name)), &config))
	return config
}
