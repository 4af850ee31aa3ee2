package ignition

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestStubSurvivesTheMerge(t *testing.T) {
	c := cluster(t, "")
	c.Site.StagesRelease = true
	var bootstrap bytes.Buffer
	require.NoError(t, Bootstrap(&bootstrap, c, nil))
	text, err := Stub(Staged{
		ConfigURL: "https://store.test/config", ConfigSHA256: strings.Repeat("a", 64),
		StagedRelease: api.StagedRelease{
			AgentURL: "https://store.test/agent?a=b&c=%2F", BundleURL: "https://store.test/bundle",
			Header: api.Header{Name: "X-Auth-Token", Value: "token"}, CA: []byte("the CA"),
		},
	})
	require.NoError(t, err)
	stub := parse(t, text)
	assert.Equal(t, "sha256-"+strings.Repeat("a", 64), *stub.Ignition.Config.Merge[0].Verification.Hash)
	assert.Equal(t, "token", *stub.Ignition.Config.Merge[0].HTTPHeaders[0].Value)

	merged, err := json.Marshal(v3_3.Merge(stub, parse(t, bootstrap.Bytes())))
	require.NoError(t, err)
	onDisk := files(t, merged)
	curl := onDisk[api.ConfigDir+"/fetch-agent.curl"]
	assert.Contains(t, curl, "url = \"https://store.test/agent?a=b&c=%2F\"\nheader = \"X-Auth-Token: token\"\n")
	assert.Contains(t, curl, "cacert = "+api.PKIDir+"/staging-ca.crt")
	assert.Equal(t, "the CA", onDisk[api.PKIDir+"/staging-ca.crt"])
	assert.Contains(t, onDisk[api.StagedReleaseFile], "https://store.test/bundle")
	assert.NotContains(t, onDisk, api.ReleaseDir+"/pause.zst")
}
