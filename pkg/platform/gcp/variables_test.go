package gcp

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

func TestMastersAndTemplatesShareOneVariable(t *testing.T) {
	config, _, err := installconfig.Parse([]byte(`{apiVersion: v1, baseDomain: example.com, metadata: {name: demo},
platform: {gcp: {projectID: some-project, region: us-central1}}}`))
	require.NoError(t, err)
	dir := t.TempDir()
	for _, pool := range []string{"master", "worker"} {
		require.NoError(t, os.WriteFile(platform.IgnitionFile(dir, pool), []byte("{}"), 0o600))
	}
	l := &layout{
		cluster: platform.Cluster{Dir: dir, Config: config, Metadata: api.Metadata{InfraID: "demo-x"}},
		masters: map[string]machine{"demo-x-master-0": {Zone: "us-central1-a", Type: "large"}},
		sets:    []set{{api.MachineSet{Name: "demo-x-worker", Pool: "worker"}, []string{"us-central1-a"}, machine{Type: "small"}}},
	}
	variables, err := l.clusterVariables(nil)
	require.NoError(t, err)
	text, err := json.Marshal(variables.Machines)
	require.NoError(t, err)

	type fields struct{ Pool, Zone, Type string }
	var got map[string]fields
	require.NoError(t, json.Unmarshal(text, &got))
	require.Equal(t, map[string]fields{
		"demo-x-master-0": {"master", "us-central1-a", "large"},
		variables.Groups[l.sets[0].groupName()].Template: {"worker", "", "small"},
	}, got)
}
