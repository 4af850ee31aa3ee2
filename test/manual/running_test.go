//go:build e2e

package manual

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func changes(t *testing.T, r reader) {
	d := r.demo
	r.assertShown(t, r.Run("maxPods"))
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "50", d.Get(t, d.Machine("worker-0").Node(), "{.status.capacity.pods}"))
	})

	r.Run("s/replicas: 1/")
	assert.Equal(t, []string{"master-0", "worker-0", "worker-1"}, d.Nodes())
	r.Run("s/replicas: 2/")
	assert.Equal(t, []string{"master-0", "worker-0"}, d.Nodes())
	assert.NoDirExists(t, string(d.Machine("worker-1")))

	r.Run("manifests/greeting.yaml")
	assert.Equal(t, "hello", d.Get(t, "configmap/greeting", "{.data.text}"))

	other := d.Copy()
	other.Edit("manifests/greeting.yaml", "hello", "goodbye")
	other.Apply()
	require.Equal(t, "goodbye", d.Get(t, "configmap/greeting", "{.data.text}"))
	require.Contains(t, d.TryApply().Output, "this directory is behind its cluster")
	r.Run("--take-over")
	assert.Equal(t, "hello", d.Get(t, "configmap/greeting", "{.data.text}"))

	r.Run("stop cluster")
	assert.Contains(t, d.Install("status").OK(t), "State: stopped")
	r.Run("start cluster")
	assert.Equal(t, "hello", d.Get(t, "configmap/greeting", "{.data.text}"))
}

func recovery(t *testing.T, r reader) {
	d := r.demo
	d.Kubectl("create", "configmap", "early", "--from-literal", "text=kept").OK(t)
	master := d.Machine("master-0").Node()
	old := d.Get(t, master, "{.metadata.uid}")
	r.Run("replace machine")
	assert.NotEqual(t, old, d.Get(t, master, "{.metadata.uid}"))
	assert.Equal(t, []string{"master-0", "worker-0"}, d.Nodes(), "the spare is gone")

	r.Run("create backup")
	assert.Equal(t, "600 age-encryption.org/v1\n", r.terminal.Run(t, `echo "$(stat -c %a demo.zip.age) $(head -n 1 demo.zip.age)"`))

	d.Kubectl("delete", "configmap", "early").OK(t)
	d.Kubectl("create", "configmap", "late").OK(t)
	r.Run("restore cluster")
	assert.Equal(t, "kept", d.Get(t, "configmap/early", "{.data.text}"))
	assert.Contains(t, d.Kubectl("get", "configmap/late").Output, "NotFound")

	r.Run("restore directory")
	restored := d.In(t)
	restored.Path, restored.KubectlPath = r.file("restored"), d.Join("bin/kubectl")
	assert.Equal(t, d.Read(harness.ConfigFile), restored.Read(harness.ConfigFile))
	assert.Equal(t, d.Nodes(), restored.Nodes())
}

func monitoring(t *testing.T, r reader) {
	d := r.demo
	r.Serve("console", consoleAddress, func(address string) {
		assert.Contains(t, fetch(t, address+"nodes"), d.Machine("worker-0").Name())
	})

	size := func() string {
		return d.Get(t, "pvc/prometheus", "{.status.capacity.storage}", "-n", "openshift-monitoring")
	}
	d.Write(harness.ConfigFile, d.Read(harness.ConfigFile)+r.example(t, "yaml"))
	assert.Regexp(t, `(?m)^monitoring +\S+ +True`, r.Run("create cluster"))
	assert.Equal(t, "20Gi", size())

	d.Edit(harness.ConfigFile, "20Gi", "30Gi")
	r.Run("delete deployment,pvc")
	assert.Equal(t, "30Gi", size())

	r.Serve("port-forward", `Forwarding from 127\.0\.0\.1:9093`, func(string) {
		assert.Contains(t, fetch(t, "http://127.0.0.1:9090/api/v1/rules"), "ShopDown")
		assert.Contains(t, fetch(t, "http://127.0.0.1:9093/api/v2/receivers"), `"team"`)
	})
}

func rotation(t *testing.T, r reader) {
	d := r.demo
	pods := func() string {
		return d.Get(t, "pods", "{.items[*].status.containerStatuses[*].containerID}", "--all-namespaces")
	}
	leaked, before := d.Copy(), pods()
	require.NotEmpty(t, before)
	leaked.Kubectl("get", "nodes").OK(t)
	r.Run("rotate credentials")
	d.Kubectl("get", "nodes").OK(t)
	assert.Contains(t, leaked.Kubectl("get", "--raw", "/api").Output, "You must be logged in")
	assert.NotEqual(t, leaked.Read("auth/kubeadmin-password"), d.Read("auth/kubeadmin-password"))
	assert.Equal(t, before, pods(), "no pod restarts")
	assert.Len(t, glob(t, d.Join("backups/*.zip")), 1)
}

func ci(t *testing.T, r reader) {
	d := r.demo
	harness.Shell(`cp -r ../../docs "$1"`, r.terminal.Folder).OK(t)
	node := regexp.MustCompile(`(?m)^(ci-\w+)-worker-0 +Ready`).FindStringSubmatch(r.Run("ci-job.sh"))
	require.NotNil(t, node)
	assert.NoDirExists(t, filepath.Join(harness.LocalRoot, node[1]))

	d.Write("manifests/job.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: from-a-job}}")
	r.Run("plan.json")
	text, err := os.ReadFile(r.file("plan.json"))
	require.NoError(t, err)
	var plan struct{ Steps json.RawMessage }
	require.NoError(t, json.Unmarshal(text, &plan))
	assert.Contains(t, string(plan.Steps), "from-a-job")
	d.Kubectl("get", "namespace/from-a-job").OK(t)
}

func troubleshooting(t *testing.T, r reader) {
	d := r.demo
	status := r.Run("status")
	assert.Contains(t, status, "State: healthy")
	assert.Contains(t, status, `"state": "healthy"`)

	r.Run("gather")
	bundles := glob(t, d.Join("log-bundle-*.tar.gz"))
	require.Len(t, bundles, 2)
	for _, bundle := range bundles {
		assert.Contains(t, harness.Shell(`tar -tzf "$1"`, bundle).OK(t), "master-0")
		content := harness.Shell(`tar -xzOf "$1"`, bundle).OK(t)
		assert.False(t, strings.Contains(content, strings.TrimSpace(d.Read("auth/kubeadmin-password"))), "%s has the password", bundle)
	}
	assert.Contains(t, harness.Shell(`tar -tzf "$1"`, bundles[1]).OK(t), "api/pods.json")
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	return paths
}
