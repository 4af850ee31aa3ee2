//go:build e2e

package recover

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
)

// ownToken is a way in that no rotation replaces, for the clients that run across one.
const ownToken = `{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Secret, type: bootstrap.kubernetes.io/token, metadata: {name: bootstrap-token-client, namespace: kube-system},
   stringData: {token-id: client, token-secret: "0123456789abcdef", usage-bootstrap-authentication: "true"}},
  {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: client},
   roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: "system:bootstrap:client"}]}]}`

func TestRotateEverything(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("rotate", 3, 1)+"addons: [ingress, metrics]\n")
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.Kubectl("run", "old", "--image", harness.WorkloadImage).OK(t)
	d.KubectlIn(ownToken, "create", "-f", "-").OK(t)
	addTokenSecret(t, d)
	keepCertificates(t, d)
	for who, status := range oldCertificates(d) {
		assert.Equal(t, "200", status, who)
	}
	d.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/old").OK(t)
	old, oldPoolToken := d.Copy(), poolToken(t, d)
	oldTokens := []*harness.Dir{withToken(t, d, d.Read("auth/kubeadmin-password")), withToken(t, d, podToken(t, d, "old")), withToken(t, d, secretToken(t, d))}
	for _, user := range oldTokens {
		whoami(user).OK(t)
	}
	clients, stop := withToken(t, d, "client.0123456789abcdef").StartClients()
	containers := func() string {
		return d.Get(t, "pods", "{.items[*].status.containerStatuses[*].containerID}", "--all-namespaces")
	}
	running := containers()

	t.Run("a dry run changes nothing", func(t *testing.T) {
		state := d.Read(".openshift_install_state.json")
		plan := d.Install(rotateArgs("--dry-run", "-o", "json")...).OK(t)
		assert.Regexp(t, `(?s)"trust the new".*"update".*"switch to the new".*"drop the old"`, plan)
		assert.Equal(t, state, d.Read(".openshift_install_state.json"))
	})
	t.Log(d.Install(rotateArgs()...).OK(t))
	t.Run("no request fails, and no pod restarts", func(t *testing.T) {
		counts := clients.Take()
		stop()
		t.Log(counts)
		assert.Positive(t, counts.Writes)
		assert.Empty(t, counts.Failures)
		assert.Equal(t, running, containers())
		d.Install("status", "--check").OK(t)
	})
	t.Run("each old credential is refused", func(t *testing.T) {
		assert.Contains(t, whoami(old).Output, notLoggedIn)
		for _, user := range oldTokens {
			assert.Contains(t, whoami(user).Output, notLoggedIn)
		}
		assert.Equal(t, "403", configStatus(d, oldPoolToken))
		assertOldCertificatesRefused(t, d)
		assertOneNewKey(t, d)
		assert.Empty(t, d.Machine("master-0").Exec("sh", "-c",
			`cd /root/old; for f in *.key *.crt *.pem; do grep -rlF "$(sed -n 3p $f)" /etc/cluster/pki --include '*.key'; cmp -s $f /etc/cluster/pki/$f && echo $f; done`).Output)
	})
	t.Run("each new one works", func(t *testing.T) {
		assert.Equal(t, "system:bootstrap:kubadm", whoami(withToken(t, d, d.Read("auth/kubeadmin-password"))).OK(t))
		for _, token := range []string{podToken(t, d, "old"), secretToken(t, d)} {
			assert.Equal(t, "system:serviceaccount:default:default", whoami(withToken(t, d, token)).OK(t))
		}
		assert.Equal(t, "200", configStatus(d, poolToken(t, d)))
	})
	t.Run("pods that have run since before still reach the API", func(t *testing.T) {
		d.Kubectl("expose", "pod/old", "--name", "later", "--port", "8080").OK(t)
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.Contains(t, d.GetFrom("old", "http://later:8080").OK(t), "old was called")
			assert.Len(t, strings.Split(strings.TrimSpace(d.Kubectl("top", "nodes", "--no-headers").OK(t)), "\n"), 4)
		})
		assert.NotRegexp(t, "Unauthorized|x509", d.Kubectl("logs", "--namespace", "kube-system", "--selector", "k8s-app=kube-dns", "--tail=-1").OK(t))
	})
}
