//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestChangesWithOneMaster(t *testing.T) {
	before := harness.Host(t)
	d := harness.NewDir(t, harness.LocalConfig("small", 1, 1))
	require.True(t, t.Run("rejected manifests are mended during the install", func(t *testing.T) { rejectedDuringInstall(t, d.In(t)) }))
	t.Run("the plan says that the API will be away", func(t *testing.T) {
		d := d.In(t)
		d.Write(harness.ConfigFile, d.Read(harness.ConfigFile)+"kubernetes: {apiServer: {extraArgs: {event-ttl: 2h}}}\n")
		assert.Contains(t, d.Apply("--dry-run"), "With one master")
		assert.Regexp(t, `(?s)With one master.*The API (was away for|answered every request)`, d.Apply())
		assert.Contains(t, d.Machine("master-0").Exec("systemctl", "show", "--property", "ExecStart", "kube-apiserver").OK(t), "--event-ttl=2h")
	})
	t.Run("a webhook is waited for after a restart", func(t *testing.T) { restartWithWebhook(t, d.In(t)) })

	d.Copy().Install("destroy", "cluster").OK(t)
	gone := d.TryApply()
	assert.NotZero(t, gone.Code)
	assert.Contains(t, gone.Output, "destroy cluster", "a cluster that is gone is not made again in silence")
	harness.AssertNoTrace(t, before)
}

func rejectedDuringInstall(t *testing.T, d *harness.Dir) {
	d.Write("manifests/misspelt.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: misspelt}, dota: {key: mended}}")
	d.Write("manifests/invalid.yaml", "{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {ports: [{port: 70000}]}}")
	d.Write("manifests/kind.yaml", "{apiVersion: apps/v1, kind: Deploymnt, metadata: {name: kind}}")
	d.Write("manifests/widgets.yml", widgets)
	result := d.TryApply()
	assert.Equal(t, 5, result.Code, result.Output)
	assert.NotRegexp(t, "(?s)level=error.*widgets.yml", result.Output, "an object that only waits for its definition is not rejected")
	assert.Regexp(t, `manifests/misspelt.yaml[^;]*unknown field "dota"`, result.Output)
	assert.Regexp(t, `manifests/kind.yaml[^;]*no matches for kind "Deploymnt"`, result.Output)
	assert.Regexp(t, `manifests/invalid.yaml[^;]*must be between 1 and 65535`, result.Output)
	identity := d.InfraID()

	d.Edit("manifests/misspelt.yaml", "dota", "data")
	d.Remove("manifests/invalid.yaml")
	d.Remove("manifests/kind.yaml")
	d.Create()
	assert.Equal(t, identity, d.InfraID())
	assert.Equal(t, "mended", d.Get(t, "configmap/misspelt", "{.data.key}"))
	assert.NoDirExists(t, string(d.Machine("bootstrap")))
	assertNoPlan(t, d)
}

func restartWithWebhook(t *testing.T, d *harness.Dir) {
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	server, configuration := harness.Webhook(t)
	d.KubectlIn(server+"---"+configuration, "apply", "-f", "-").OK(t)
	const forbidden = "{apiVersion: v1, kind: ConfigMap, metadata: {name: checked, labels: {forbidden: ''}}}"
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, d.KubectlIn(forbidden, "create", "--dry-run=server", "-f", "-").Output, "it is labelled forbidden")
	})

	for _, name := range []string{"master-0", "worker-0", "gateway"} {
		d.Machine(name).PowerOff(t)
	}
	d.Write("manifests/checked.yaml", configMap("checked", "passed"))
	d.Apply()
	assert.Equal(t, "passed", d.Get(t, "configmap/checked", "{.data.key}"))

	d.Write("manifests/checked.yaml", forbidden)
	denied := d.TryApply()
	assert.NotZero(t, denied.Code)
	assert.Regexp(t, "manifests/checked.yaml.*it is labelled forbidden", denied.Output)
	d.Write("manifests/checked.yaml", configMap("checked", "passed"))
	d.Apply()
}
