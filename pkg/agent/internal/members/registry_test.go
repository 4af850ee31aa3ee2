package members

import (
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/host"
)

func TestRegistration(t *testing.T) {
	path := filepath.Join(t.TempDir(), "members.json")
	var client configserver.Client
	boot := func() {
		log, _ := test.NewNullLogger()
		registry, err := NewRegistry(log, path, 2)
		require.NoError(t, err)
		server := httptest.NewServer(registry)
		t.Cleanup(server.Close)
		client = configserver.NewClient(server.URL, "", nil)
	}
	const frozen = "a=https://10.0.0.1:2380,b=https://10.0.0.2:2380"

	boot()
	for _, step := range []struct {
		name, id, host, address string
		reboot                  bool
		want                    string
	}{
		{name: "the first waits", id: "2", host: "b", address: "10.0.0.2", want: "1 of 2 masters"},
		{name: "asking again counts once", id: "2", host: "b", address: "10.0.0.2", want: "1 of 2 masters"},
		{name: "a name is taken", id: "1", host: "b", address: "10.0.0.1", want: "b at 10.0.0.2 is already registered"},
		{name: "an address is taken", id: "1", host: "a", address: "10.0.0.2", want: "b at 10.0.0.2 is already registered"},
		{name: "a name that is no host name", id: "1", host: "a,c=x", address: "10.0.0.1", want: "400"},
		{name: "a machine installed again replaces itself", id: "3", host: "b", address: "10.0.0.2", want: "1 of 2 masters"},
		{name: "the last freezes the list", id: "1", host: "a", address: "10.0.0.1", want: frozen},
		{name: "the list survives a reboot", reboot: true, id: "3", host: "b", address: "10.0.0.2", want: frozen},
		{name: "one too many", id: "4", host: "c", address: "10.0.0.3", want: "already has its masters"},
	} {
		if step.reboot {
			boot()
		}
		list, err := Register(t.Context(), client, host.Identity{MachineID: step.id, Name: step.host, Address: netip.MustParseAddr(step.address)})
		if step.want == frozen {
			require.NoError(t, err, step.name)
			assert.Equal(t, frozen, list.InitialCluster(), step.name)
		} else {
			assert.ErrorContains(t, err, step.want, step.name)
		}
	}
}

func TestProgressNamesWhoCameAndWhoWasRefused(t *testing.T) {
	log, _ := test.NewNullLogger()
	registry, err := NewRegistry(log, filepath.Join(t.TempDir(), "members.json"), 3)
	require.NoError(t, err)
	server := httptest.NewServer(registry)
	defer server.Close()
	for _, address := range []string{"10.0.0.1", "10.0.0.2"} {
		twin := host.Identity{MachineID: address, Name: "a", Address: netip.MustParseAddr(address)}
		_, err := Register(t.Context(), configserver.NewClient(server.URL, "", nil), twin)
		require.Error(t, err)
	}
	progress := registry.Progress()
	assert.Equal(t, 3, progress.Masters)
	assert.Equal(t, []string{"a"}, progress.Registered)
	assert.Contains(t, progress.Refusal, "a at 10.0.0.2 was refused, as a at 10.0.0.1 is already registered")
}
