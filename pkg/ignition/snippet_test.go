package ignition

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

func TestMachineConfigsMergeByName(t *testing.T) {
	manifest := func(name string) api.Manifest {
		return api.Manifest{Source: name + ".yaml", Object: fmt.Appendf(nil, `{"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig",
			"metadata": {"name": %q, "labels": {%q: "worker"}}, "spec": {"kernelArguments": [%[1]q], "config": {"ignition": {"version": "3.2.0"},
			"storage": {"files": [{"path": "/etc/motd", "contents": {"source": %[3]q}}]}}}}`, name, roleLabel, *dataURL([]byte(name)))}
	}
	byPool, err := MachineConfigs([]api.Manifest{manifest("late"), manifest("early")}, []string{"master", "worker"})
	require.NoError(t, err)
	c, worker := cluster(t, ""), Pool{Name: "worker", Snippets: byPool["worker"]}
	text, err := role(c, worker)
	require.NoError(t, err)
	assert.Equal(t, "late", files(t, text)["/etc/motd"])
	assert.Len(t, parse(t, text).KernelArguments.ShouldExist, 2)

	c.Site.FixedKernel = true
	_, err = role(c, worker)
	assert.ErrorContains(t, err, "early.yaml: kernelArguments cannot be honoured")
}

func TestARoleMustFitTheNodeAPI(t *testing.T) {
	snippet, err := ParseSnippet("big.json", json.RawMessage(
		`{"ignition": {"version": "3.3.0"}, "storage": {"files": [{"path": "/a", "contents": {"source": "data:,`+strings.Repeat("a", largestRole)+`"}}]}}`))
	require.NoError(t, err)
	c := cluster(t, "")
	c.Pools[1].Snippets = []Snippet{snippet}
	_, err = Pools(c)
	assert.ErrorContains(t, err, "the config of the pool worker comes to")
}
