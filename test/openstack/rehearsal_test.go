//go:build e2e

package openstack

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/rehearsal"
)

// stage is a cluster whose servers really boot.
type stage struct {
	*harness.Dir
	project                          *project
	machines                         *rehearsal.Rehearsal
	address, service, master, worker string
}

func TestRehearsal(t *testing.T) {
	p := newProject(t)
	before := p.everything()
	s := stage{project: p, machines: p.cloud.Rehearse(t, p.ID), Dir: p.newDir(t, 1, 1, "")}
	s.Write(harness.ConfigFile, s.Read(harness.ConfigFile)+harness.OldestMinor)

	// The install is interrupted once, so that the run that completes it is a resumed one.
	createUntil(t, s.Dir, provisioned, interrupt)
	infraID := s.InfraID()
	token, first := p.fetchToken(infraID), p.server("-bootstrap")
	s.service, s.master, s.worker = infraID+"-service", infraID+"-master-0", infraID+"-worker-0"
	t.Run("logs are gathered through the service machine", func(t *testing.T) {
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.NotContains(t, s.Install("gather", "bootstrap").OK(t), "Could not gather")
		})
	})
	output := s.Install("create", "cluster", "--timeout", "5m").OK(t)
	t.Log(output)
	require.Contains(t, output, "Install complete!")
	assert.NotContains(t, output, "resources: openstack_compute_instance_v2", "%s was replaced", first.Name)

	var outputs struct {
		Address string `json:"api_floating_ip"`
	}
	require.NoError(t, json.Unmarshal([]byte(s.Read("outputs.json")), &outputs))
	s.address = outputs.Address
	assert.Contains(t, output, "api.demo.cluster.test. IN A "+s.address)

	t.Run("the bootstrap resources are gone", func(t *testing.T) {
		assert.False(t, p.tokenWorks(token))
		assert.Len(t, p.images(), 1)
		assert.False(t, slices.ContainsFunc(p.everything(), func(line string) bool { return strings.Contains(line, "bootstrap") }))
	})
	t.Run("Nodes have their servers' names, IDs and zones", func(t *testing.T) {
		const shown = `{.spec.providerID} {.metadata.labels.topology\.kubernetes\.io/zone} {.metadata.labels.node\.kubernetes\.io/instance-type}`
		assert.Equal(t, "openstack:///"+p.server("-worker-0").ID+" nova m1.small", s.Get(t, "node/"+s.worker, shown))
		assert.Contains(t, output, "externalDNS is not set")
	})
	t.Run("configs are served inside only", s.configsStayInside)
	t.Run("the service machine can only read Nodes", s.serviceReadsOnlyNodes)
	t.Run("pools grow and shrink", s.poolsGrowAndShrink)
	t.Run("edits apply in place, and a stale copy is refused", s.editsApplyInPlace)
	t.Run("a Service gets an address", s.serviceGetsAnAddress)
	t.Run("an upgrade to the next minor, and a reboot", func(t *testing.T) { s.In(t).UpgradeAndReboot() })
	t.Run("a changed flavor replaces the worker", s.flavorReplacesTheWorker)
	t.Run("an upgrade replaces the service machine", s.upgradeReplacesTheService)
	t.Run("a lost service machine is made again", s.serviceIsMadeAgain)
	t.Run("the service machine is replaced on request", func(t *testing.T) {
		old := p.server("-service")
		assert.Contains(t, s.Install("replace", "machine", "service", "typo").Output, "by itself")
		assert.Contains(t, s.Install("replace", "machine", "service", "--dry-run").OK(t), "replace "+old.Name)
		require.Equal(t, old.ID, p.server("-service").ID)
		t.Log(s.Install("replace", "machine", "service").OK(t))
		assert.NotEqual(t, old.ID, p.server("-service").ID)
	})
	t.Run("port 80 follows the workers", s.ingressFollowsWorkers)

	s.Install("destroy", "cluster").OK(t)
	assert.Equal(t, before, p.everything())
}

func (s stage) configsStayInside(t *testing.T) {
	s.machines.Exec(s.worker, "curl", "-fsS", "--cacert", "/etc/cluster/pki/root-ca.crt", "https://api-int.demo.cluster.test:22623/healthz").OK(t)
	_, err := net.DialTimeout("tcp", s.address+":22623", 2*time.Second)
	assert.Error(t, err)
}

// Rehearsed machines share no Ethernet segment, so no call to the address can be tried.
func (s stage) serviceGetsAnAddress(t *testing.T) {
	d, p := s.In(t), s.project
	config := d.Read(harness.ConfigFile)
	d.Edit(harness.ConfigFile, "addons: []", "addons: [loadbalancer]\nloadBalancerAddresses: 10.0.255.248/30")
	d.Apply()
	ports := func() string { return string(p.call(p.Network, http.MethodGet, "ports?project_id="+p.ID, "")["ports"]) }
	assert.Equal(t, 2, strings.Count(ports(), "10.0.255.248/30"))
	d.Kubectl("-n", "kube-system", "expose", "service/kube-dns", "--name", "outside", "--type", "LoadBalancer", "--port", "8181", "--target-port", "8181", "--protocol", "TCP").OK(t)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "10.0.255.248", d.Get(t, "service/outside", "{.status.loadBalancer.ingress[0].ip}", "-n", "kube-system"))
	})
	d.Kubectl("-n", "kube-system", "delete", "service/outside").OK(t)
	d.Write(harness.ConfigFile, config)
	d.Apply()
	assert.NotContains(t, ports(), "10.0.255.248/30")
}

func (s stage) serviceReadsOnlyNodes(t *testing.T) {
	status := func(method, path string) string {
		return s.machines.Exec(s.service, "curl", "-sS", "-o", "/dev/null", "-w", "%{http_code}", "-X", method,
			"--cacert", "/etc/cluster/pki/api-serving-ca.crt", "--cert", "/etc/cluster/pki/gateway.pem",
			"--resolve", "api-int.demo.cluster.test:6443:10.0.0.2", "https://api-int.demo.cluster.test:6443/api/v1/"+path).OK(t)
	}
	assert.Equal(t, "200", status(http.MethodGet, "nodes"))
	assert.Equal(t, "403", status(http.MethodGet, "secrets"))
	assert.Equal(t, "403", status(http.MethodGet, "pods"))
	assert.Equal(t, "403", status(http.MethodDelete, "nodes/"+s.worker))
	assert.Equal(t, "/etc/cluster/pki/gateway.pem\n", s.machines.Exec(s.service, "grep", "-rl", "PRIVATE KEY", "/etc/cluster").OK(t))
}

func (s stage) serviceIsMadeAgain(t *testing.T) {
	p, lost := s.project, s.project.server("-service")
	p.call(p.Compute, http.MethodDelete, "servers/"+lost.ID, "")
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.NotContains(t, s.machines.Hostnames(), s.service)
		assert.False(t, slices.ContainsFunc(p.servers(), func(r resource) bool { return r.ID == lost.ID }))
	})
	output := s.In(t).Create().Output
	assert.NotContains(t, output, "openstack_compute_instance_v2.bootstrap")
	assert.NotEqual(t, lost.ID, p.server("-service").ID)
	assert.Len(t, p.images(), 1, "what was staged for it is gone again")
}

func (s stage) ingressFollowsWorkers(t *testing.T) {
	for _, machine := range []string{s.master, s.worker} {
		s.machines.Exec(machine, "systemd-run", "systemd-socket-activate", "--listen", "80", "--inetd", "--accept", "uname", "-n").OK(t)
	}
	onlyAnswerIsFrom := func(machine string) {
		t.Helper()
		harness.Eventually(t, func(t *assert.CollectT) {
			for range 10 {
				conn, err := net.Dial("tcp", s.address+":80")
				require.NoError(t, err)
				answer, _ := io.ReadAll(conn)
				require.NoError(t, conn.Close())
				require.Equal(t, machine+"\n", string(answer))
			}
		})
	}
	onlyAnswerIsFrom(s.worker)
	assert.Contains(t, s.machines.Exec(s.master, "getent", "hosts", s.worker+".demo.cluster.test").OK(t), "10.0.")

	s.Kubectl("delete", "node", s.worker).OK(t)
	s.Kubectl("patch", "schedulers.config.openshift.io", "cluster", "--type", "merge", "--patch", `{"spec": {"mastersSchedulable": true}}`).OK(t)
	onlyAnswerIsFrom(s.master)
}
