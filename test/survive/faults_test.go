//go:build e2e

package survive

import (
	"crypto/tls"
	"encoding/json"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/test/internal/harness"
)

func awaitLog(t *testing.T, m harness.Machine, unit, pattern string) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) { assert.Regexp(t, pattern, m.Exec("journalctl", "--unit", unit).Output) })
}

func TestOneInstallMeetsEveryFault(t *testing.T) {
	before := harness.Host(t)
	const cut = "INPUT -p tcp --sport 22623 -m connbytes --connbytes 3000000 --connbytes-dir reply --connbytes-mode bytes -j REJECT --reject-with tcp-reset"
	d := harness.NewDir(t, harness.LocalConfig("faults", 3, 1))
	dropIn(t, d, "master", held)
	// On local a machine has the release already, so this one loses a part.
	const lose = "rm -f /opt/cluster/bin/kubelet /opt/cluster/release/kubelet*"
	dropIn(t, d, "worker", "ExecStartPre=/bin/sh -c '[ -e /etc/released ] || { "+lose+"; iptables -A "+cut+"; }'\n")
	d.Install("create", "ignition-configs").OK(t)
	identity := d.Read("metadata.json")
	create := func() *harness.Job { return d.Start("create", "cluster", "--timeout", "12m") }
	job := create()

	t.Log("the bootstrap machine restarts with two of three masters registered")
	for _, name := range []string{"master-0", "master-1"} {
		awaitLog(t, d.Machine(name), "cluster-agent", "Starting")
		release(t, d.Machine(name))
	}
	awaitLog(t, d.Machine("master-2"), "cluster-agent", "Starting")
	awaitLog(t, d.Machine("bootstrap"), "cluster-agent", "2 of 3")
	d.Machine("bootstrap").PowerOff(t)
	interrupted := job.Stop(syscall.SIGTERM)
	assert.Equal(t, 8, interrupted.Code)
	assert.Regexp(t, "To resume, run: .* create cluster", interrupted.Output)
	job = create()

	t.Log("a master restarts while etcd forms, and the waiting installer starts it")
	release(t, d.Machine("master-2"))
	awaitLog(t, d.Machine("master-1"), "etcd", "Started")
	d.Machine("master-1").PowerOff(t)
	harness.Eventually(t, func(t *assert.CollectT) { d.Machine("master-1").Exec("true").OK(t) })
	job.Stop(syscall.SIGKILL)
	job = create()

	t.Log("a master is cut off for 30 seconds")
	awaitLog(t, d.Machine("master-0"), "cluster-agent", "kube-apiserver is ready")
	d.Machine("master-0").Exec("sh", "-c", "iptables -t raw -A PREROUTING -i eth0 -j DROP; sleep 30; iptables -t raw -F PREROUTING").OK(t)

	t.Log("the API drops the watch")
	for _, name := range []string{"master-0", "master-1", "master-2"} {
		d.Machine(name).Exec("systemctl", "kill", "--signal", "KILL", "kube-apiserver")
	}

	t.Log("a worker's downloads are cut")
	awaitLog(t, d.Machine("worker-0"), "cluster-agent", "Installing kubelet: .*(reset|timed out|EOF)")
	release(t, d.Machine("worker-0"))
	d.Machine("worker-0").Exec("sh", "-c", "iptables -D "+cut).OK(t)

	require.Contains(t, job.Wait().OK(t), "Install complete!")
	assert.Equal(t, identity, d.Read("metadata.json"))
	assert.Len(t, strings.Fields(d.Kubectl("get", "nodes", "-o", "name").OK(t)), 4)

	t.Run("certificates are valid by a clock that is an hour behind", func(t *testing.T) {
		for _, name := range []string{"master-0", "worker-0"} {
			text := d.Machine(name).Exec("sh", "-c", "cat /etc/cluster/pki/*.pem /etc/cluster/pki/*.crt /var/lib/kubelet/pki/*-current.pem").OK(t)
			certificates, err := cert.ParseCertsPEM([]byte(text))
			require.NoError(t, err)
			for _, c := range certificates {
				assert.True(t, c.NotBefore.Before(time.Now().Add(-2*time.Hour)), c.Subject)
			}
		}
	})
	t.Run("all masters restart together", func(t *testing.T) {
		d := d.In(t)
		d.Kubectl("create", "secret", "generic", "recipe", "--from-literal", "ingredient=cardamom").OK(t)
		for _, name := range []string{"master-0", "master-1", "master-2"} {
			d.Machine(name).PowerOff(t)
		}
		d.Create()
		assert.Equal(t, "cardamom", d.Kubectl("get", "secret/recipe", "-o", "go-template={{.data.ingredient | base64decode}}").OK(t))
		for _, name := range []string{"master-0", "master-1", "master-2"} {
			d.Machine(name).Exec("systemctl", "is-active", "etcd", "kube-apiserver", "kube-scheduler").OK(t)
		}
	})
	d.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
}

func TestCertificatesAreRenewedBeforeTheyExpire(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("renew", 1, 0))
	dropIn(t, d, "master", "Environment=CLUSTER_AGENT_LEAF_LIFETIME=2m\n")
	d.Create()
	served := func(t require.TestingT) time.Time {
		conn, err := tls.Dial("tcp", d.Gateway().String()+":6443", &tls.Config{InsecureSkipVerify: true})
		require.NoError(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].NotAfter
	}
	first := served(t)
	require.Less(t, time.Until(first), 2*time.Minute)

	harness.Eventually(t, func(t *assert.CollectT) {
		var status struct{ Certificates []api.Expiry }
		require.NoError(t, json.Unmarshal([]byte(d.Install("status", "-o", "json").OK(t)), &status))
		require.Len(t, status.Certificates, 4)
		assert.True(t, status.Certificates[3].NotAfter.After(first.Add(time.Minute)), "the first of the master's own certificates to end")
		assert.True(t, served(t).After(first))
	})
	require.True(t, time.Now().Before(first), "they were renewed too late")
	assert.Regexp(t, `Certificates expire\n +\d{4}-.* the authorities`, d.Install("status").OK(t))

	// New connections, from the API to etcd and from us to the API, once the first certificates have ended.
	time.Sleep(time.Until(first) + time.Second)
	d.Machine("master-0").Exec("systemctl", "restart", "etcd").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) { d.Kubectl("create", "configmap", "later").OK(t) })
}
