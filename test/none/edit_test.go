//go:build e2e

package none

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// applyEdits changes a cluster whose machines the installer did not make, one of which the config does not list.
func (s *site) applyEdits(workers ...string) {
	s.Edit("install-config.yaml", "{name: worker, ", "{name: worker, kubelet: {maxPods: 42}, labels: {example.com/rack: r1}, ")
	s.Write("manifests/edit.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: edit, namespace: default}, data: {says: hello}}")
	output := s.Install("create", "cluster", "--timeout", "6m").OK(s.t)
	s.t.Log(output)
	assert.Contains(s.t, output, "Plan: ")

	client, ctx := s.client(), s.t.Context()
	for _, name := range workers {
		node, err := client.Nodes().Get(ctx, name, metav1.GetOptions{})
		require.NoError(s.t, err)
		assert.Equal(s.t, "r1", node.Labels["example.com/rack"], name)
		settings, err := client.RESTClient().Get().AbsPath("/api/v1/nodes", name, "proxy/configz").DoRaw(ctx)
		require.NoError(s.t, err)
		assert.Contains(s.t, string(settings), `"maxPods":42`, name)
	}
	edit, err := client.ConfigMaps("default").Get(ctx, "edit", metav1.GetOptions{})
	require.NoError(s.t, err)
	assert.Equal(s.t, "hello", edit.Data["says"])
}
