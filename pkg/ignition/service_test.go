package ignition

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

func TestServiceKeepsItsSecretsToRoot(t *testing.T) {
	text, err := Service(ServiceMachine{
		Reader:  pki.Pair{Key: []byte("SECRET")},
		Release: api.StagedRelease{AgentURL: "https://glance.test/file", Header: api.Header{Name: "X-Auth-Token", Value: "SECRET"}, CA: []byte("ca")},
		SSHKeys: []string{"ssh-ed25519 AAAA"},
	})
	require.NoError(t, err)
	config := parse(t, text)
	for _, file := range config.Storage.Files {
		if *file.Mode != secret {
			assert.NotContains(t, content(t, file), "SECRET", file.Path)
		}
	}
	all := files(t, text)
	assert.Equal(t, []string{
		"/etc/cluster/cluster-agent.sha256", "/etc/cluster/fetch-agent.curl", "/etc/cluster/fetch-agent.sh", "/etc/cluster/gateway.json",
		"/etc/cluster/pki/api-serving-ca.crt", "/etc/cluster/pki/gateway.pem", "/etc/cluster/pki/staging-ca.crt",
	}, slices.Sorted(maps.Keys(all)))
	assert.Contains(t, all["/etc/cluster/fetch-agent.curl"], `header = "X-Auth-Token: SECRET"`)
	assert.Len(t, config.Passwd.Users, 1)
}
