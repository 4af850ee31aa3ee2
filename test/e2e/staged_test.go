//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// The custom resource comes before its definition and its namespace.
const widgets = `apiVersion: shop.cluster.test/v1
kind: Widget
metadata: {name: first, namespace: shop}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.shop.cluster.test}
spec:
  group: shop.cluster.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

func TestStagedInstall(t *testing.T) {
	staged := harness.NewDir(t, harness.LocalConfig("staged", 1, 1))
	staged.Install("create", "manifest-templates").OK(t)
	staged.Edit("templates/cluster-dns-02-config.yml", "  name: cluster\n", "  name: cluster\n  labels: {infra: {{ .InfraID }}}\n")

	staged.Install("create", "manifests").OK(t)
	staged.Write("manifests/widgets.yml", widgets)
	staged.Write("openshift/list.json", `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "listed"}}]}`)
	staged.Edit("manifests/cluster-ingress-02-config.yml", "apps.staged", "shop.staged")
	staged.Edit("manifests/cluster-scheduler-02-config.yml", "mastersSchedulable: false", "mastersSchedulable: true")
	staged.Edit("openshift/99_openshift-cluster-api_worker-machineset-0.yaml", "replicas: 1", "replicas: 2")
	require.NoError(t, os.Remove(staged.Join("openshift/99_kubeadmin-password-secret.yaml")))

	staged.Install("create", "ignition-configs").OK(t)
	for _, pool := range []string{"bootstrap", "master", "worker"} {
		config := readIgnition(t, staged, pool+".ign")
		config.Storage.Files = append(config.Storage.Files, types.File{
			Node:          types.Node{Path: "/etc/edited"},
			FileEmbedded1: types.FileEmbedded1{Contents: types.Resource{Source: new("data:," + pool)}},
		})
		text, err := json.Marshal(config)
		require.NoError(t, err)
		staged.Write(pool+".ign", string(text))
	}

	d := harness.NewDir(t, "")
	require.NoError(t, os.RemoveAll(d.Path))
	require.NoError(t, os.Rename(staged.Path, d.Path))
	d.Env = []string{"OPENSHIFT_INSTALL_PRESERVE_BOOTSTRAP=true"}
	d.Create()

	get := func(object, path string) string { return d.Kubectl("get", object, "-o", "jsonpath={"+path+"}").OK(t) }
	assert.Equal(t, d.InfraID(), get("dnses.config.openshift.io/cluster", ".metadata.labels.infra"), "the edited template")
	assert.Equal(t, "shop.staged.cluster.test", get("ingresses.config.openshift.io/cluster", ".spec.domain"), "the edited manifest")
	d.Kubectl("-n", "shop", "get", "widget", "first").OK(t)
	d.Kubectl("get", "configmap", "listed").OK(t)
	assert.Contains(t, d.Kubectl("get", "clusterrolebinding", "kubeadmin").Output, "NotFound", "the removed manifest")
	assert.Len(t, strings.Fields(d.Kubectl("get", "nodes", "-l", "!node-role.kubernetes.io/master", "-o", "name").OK(t)), 2, "the edited MachineSet")
	assert.NotContains(t, get("node/"+d.Machine("master-0").Name(), ".spec.taints"), "node-role.kubernetes.io", "mastersSchedulable")
	for machine, pool := range map[string]string{"bootstrap": "bootstrap", "master-0": "master", "worker-1": "worker"} {
		assert.Equal(t, pool, d.Machine(machine).Exec("cat", "/etc/edited").OK(t), "the edited Ignition config")
	}

	assert.Contains(t, d.Install("wait-for", "bootstrap-complete").OK(t), "It is now safe to remove the bootstrap resources")
	d.Install("destroy", "bootstrap").OK(t)
	assert.NoDirExists(t, string(d.Machine("bootstrap")))
	assert.Contains(t, d.Install("wait-for", "install-complete").OK(t), "Install complete!")
	assert.Contains(t, d.Install("status").OK(t), "operator dns is available")

	d.Install("destroy", "cluster").OK(t)
	assert.Equal(t, widgets, d.Read("manifests/widgets.yml"), "a user's file")
}
