//go:build e2e

package shape

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// TestEgressEdits gives a running cluster, one after another, the settings that a pull needs, and takes them back.
func TestEgressEdits(t *testing.T) {
	o := startOutside(t)
	base := harness.LocalConfig("egress", 1, 1)
	d := harness.NewDir(t, base)
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.StartPod("web", onNode(d, "worker-0"))
	const container = "{.status.containerStatuses[0].containerID}"
	running := get(t, d, "pod/web", container)
	add := func(lines string) {
		d.Write(configFile, d.Read(configFile)+lines)
		assert.Regexp(t, harness.UpdateOf(d.Machine("worker-0")), d.Apply())
	}

	add(fmt.Sprintf("proxy: {httpsProxy: %q}\n", o.proxy) + o.pullSecret())
	pullFails(t, d, privateImage, "certificate signed by unknown authority")
	// With this many pools, the Secret that holds their configs has to be compressed.
	system, err := os.ReadFile("/etc/ssl/certs/ca-certificates.crt")
	require.NoError(t, err)
	d.Edit(configFile, "compute: [", "compute: [{name: a, replicas: 0}, {name: b, replicas: 0}, {name: c, replicas: 0}, ")
	add(fmt.Sprintf("additionalTrustBundle: %q\n", append(system, o.registryCA...)))
	assert.Empty(t, d.Kubectl("get", "secret/machine-pools", "-n", "kube-system", "-o", `jsonpath={.data.pools\.json}`).OK(t))
	d.Install("status", "--check").OK(t)
	pull(t, d, "worker-0", privateImage)
	pullFails(t, d, mirroredImage, "not found")
	add("imageDigestSources: [{source: registry.example.com/team, mirrors: [mirror.example.com/copies]}]\n")
	pull(t, d, "worker-0", mirroredImage)

	d.Write(configFile, base)
	d.Apply()
	pullFails(t, d, mirroredImage, "lookup registry.example.com")
	assert.Equal(t, running, get(t, d, "pod/web", container))
}

func pullFails(t *testing.T, d *harness.Dir, image, cause string) {
	t.Helper()
	d.Kubectl("run", "refused", "--image", image, "--image-pull-policy", "Always",
		"--overrides", fmt.Sprintf(`{"spec": {"nodeName": %q, "terminationGracePeriodSeconds": 0}}`, d.Machine("worker-0").Name())).OK(t)
	defer d.Kubectl("delete", "pod/refused")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, get(t, d, "pod/refused", "{.status.containerStatuses[0].state.waiting.message}"), cause)
	})
}
