//go:build e2e

// Package e2e installs real clusters with the built binary.
package e2e

import (
	"encoding/json"
	"net/netip"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func gateway(t testing.TB, d *harness.Dir) netip.Addr { return d.In(t).Gateway() }

func nodeAddress(t testing.TB, d *harness.Dir, suffix string) string {
	return d.In(t).NodeAddress(suffix)
}

func readIgnition(t testing.TB, d *harness.Dir, name string) types.Config {
	var config types.Config
	require.NoError(t, json.Unmarshal([]byte(d.Read(name)), &config))
	return config
}
