//go:build e2e

package compat

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestTheUpgradeTakesTraefiksRightsFromWorkers(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("ingress", 1, 1)+"addons: [ingress]\n")
	old := d.In(t)
	var err error
	old.Program, err = filepath.Abs(released + "openshift-install")
	require.NoError(t, err)
	old.Create()
	old.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.Kubectl("create", "deployment", "web", "--image", harness.WorkloadImage).OK(t)
	d.Kubectl("expose", "deployment/web", "--port", "80", "--target-port", "8080").OK(t)
	d.Kubectl("create", "ingress", "web", "--rule", "/*=web:80").OK(t)
	readSecrets := []string{"get", "secrets", "--all-namespaces", "--as", "system:serviceaccount:openshift-ingress:traefik"}
	d.Kubectl(readSecrets...).OK(t)

	d.Install("upgrade", "cluster", "--timeout", "8m").OK(t)
	assert.Contains(t, d.Kubectl(readSecrets...).Output, "forbidden")
	d.Kubectl("rollout", "status", "--timeout=3m", "-n", "openshift-ingress", "daemonset/traefik").OK(t)
	assert.NotContains(t, d.Get(t, "pods", "{.items[*].spec.volumes}", "-n", "openshift-ingress", "-l", "k8s-app=traefik"), "default-certificate")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, harness.Shell(`curl -sS --max-time 5 "http://$1"`, d.NodeAddress("worker-0")).OK(t), "was called")
		d.Install("status", "--check").OK(t)
	})
}
