//go:build e2e

package shape

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
)

// TestSettingsAddedLater gives a running cluster settings that it was not installed with.
func TestSettingsAddedLater(t *testing.T) {
	o := startOutside(t)
	d := harness.NewDir(t, harness.LocalConfig("later", 1, 4)+fmt.Sprintf("proxy: {httpsProxy: %q}\n", o.proxy))
	d.Create()
	t.Run("a feature gate and OIDC are applied and taken back", func(t *testing.T) { gateAndOIDC(t, d.In(t), o) })
	t.Run("one worker changes first, and then maxUnavailable at a time", func(t *testing.T) { maxUnavailable(t, d.In(t)) })
}

func gateAndOIDC(t *testing.T, d *harness.Dir, o *outside) {
	assertGate := func(value int) {
		for _, path := range []string{"/metrics", "/api/v1/nodes/" + d.Machine("worker-3").Name() + "/proxy/metrics"} {
			assert.Contains(t, d.Kubectl("get", "--raw", path).OK(t),
				fmt.Sprintf(`kubernetes_feature_enabled{name="MutatingAdmissionPolicy",stage="BETA"} %d`, value), path)
		}
	}

	token, plain := o.token(t, "kubernetes"), d.Read(configFile)
	d.Write(configFile, plain+fmt.Sprintf(`kubernetes:
  featureGates: {MutatingAdmissionPolicy: true}
  apiServer:
    extraSANs: [k8s.example.com]
    oidc: {issuerURL: "https://login.example.com", clientID: kubernetes, usernameClaim: name, ca: %q}
    extraArgs: {oidc-signing-algs: ES256}
    runtimeConfig: {admissionregistration.k8s.io/v1beta1: true}
`, o.issuerCA))
	d.Apply()
	assertGate(1)
	harness.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, whoami(t, d, token).OK(c), "tester") })

	d.Write(configFile, plain+"kubernetes: {apiServer: {extraSANs: [k8s.example.com]}}\n")
	d.Apply()
	assertGate(0)
	assert.Contains(t, whoami(t, d, token).Output, "Unauthorized")
}

// heldUnit keeps a worker's update from ending until the test lets it.
const heldUnit = `
ignition: {version: 3.3.0}
systemd:
  units:
    - name: held.service
      enabled: true
      contents: |
        [Service]
        Type=oneshot
        RemainAfterExit=yes
        ExecStart=/bin/sh -c 'touch /run/begun; until [ -e /run/go-on ]; do sleep 0.2; done'
        [Install]
        WantedBy=multi-user.target
`

func maxUnavailable(t *testing.T, d *harness.Dir) {
	begun := func() (workers []harness.Machine) {
		for n := range 4 {
			if worker := d.Machine(fmt.Sprintf("worker-%d", n)); worker.Exec("test", "-e", "/run/begun").Code == 0 {
				workers = append(workers, worker)
			}
		}
		return workers
	}
	d.Write("held.yaml", heldUnit)
	d.Edit(configFile, "replicas: 4", "replicas: 4, maxUnavailable: 2, snippets: [held.yaml]")
	job := d.Start("create", "cluster", "--timeout", "6m")
	for _, want := range []int{1, 3, 4} {
		harness.Eventually(t, func(t *assert.CollectT) { assert.Len(t, begun(), want) })
		assert.Never(t, func() bool { return len(begun()) > want }, 5*time.Second, time.Second)
		for _, worker := range begun() {
			worker.Exec("touch", "/run/go-on").OK(t)
		}
	}
	job.Wait().OK(t)
}
