package tofu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/terraform"
)

const recorded = `{"version": 4, "serial": 7, "resources": [
	{"mode": "data", "type": "image", "name": "os", "instances": [{"attributes": {"id": "d-1"}}]},
	{"mode": "managed", "type": "gateway", "name": "nat", "instances": [{"index_key": 0, "status": "tainted", "attributes": {"id": "g-1"}}]},
	{"mode": "managed", "type": "server", "name": "node", "instances": [
		{"index_key": "a", "attributes": {"id": "s-1"}},
		{"index_key": "b", "status": "tainted", "attributes": {"id": "s-2", "size": 9007199254740993}}]}]}`

func stateWith(t *testing.T, text string) State {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, terraform.ClusterState), []byte(text), 0o600))
	return ClusterState(dir)
}

func TestIDs(t *testing.T) {
	ids, err := stateWith(t, recorded).IDs()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"gateway.nat[0]": "g-1", Address("server.node", "a"): "s-1", Address("server.node", "b"): "s-2"}, ids)

	for _, empty := range []State{stateWith(t, ""), ClusterState(t.TempDir())} {
		ids, err = empty.IDs()
		require.NoError(t, err)
		assert.Empty(t, ids)
	}
	_, err = stateWith(t, recorded[:80]).IDs()
	assert.ErrorContains(t, err, "terraform.tfstate is damaged")
}

func TestPreparedForgetsAndUntaints(t *testing.T) {
	state := stateWith(t, recorded)
	text, err := state.prepared([]string{Address("server.node", "a")}, func(address string) bool { return strings.HasPrefix(address, "server.") })
	require.NoError(t, err)
	want := strings.NewReplacer(`{"index_key": "a", "attributes": {"id": "s-1"}},`, "", `"b", "status": "tainted",`, `"b",`).Replace(recorded)
	assert.JSONEq(t, want, string(text))
	assert.Contains(t, string(text), "9007199254740993")

	text, err = state.prepared([]string{Address("server.node", "c")}, func(string) bool { return false })
	require.NoError(t, err)
	assert.Nil(t, text)
}
