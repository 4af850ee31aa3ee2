//go:build e2e

package gcp

import (
	"context"
	"fmt"
	"net/netip"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/gcprig"
	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/rehearsal"
)

// stage is an install directory whose instances really boot. A host has room for one at a time.
type stage struct {
	*harness.Dir
	cloud    *gcprig.Cloud
	machines *rehearsal.Rehearsal
	// held keeps instances from booting.
	held *atomic.Bool
}

func newStage(t *testing.T, c *gcprig.Cloud, config string, vpn netip.Addr) stage {
	s := stage{cloud: c, held: new(atomic.Bool)}
	s.machines = rehearsal.Start(t, func(context.Context) (rehearsal.Cloud, error) {
		if s.held.Load() {
			return rehearsal.Cloud{}, nil
		}
		cloud := c.Describe()
		cloud.VPN = vpn
		return cloud, nil
	})
	s.Dir = newDir(t, c, config)
	return s
}

func (s stage) step(t *testing.T, name string, test func(*testing.T, stage)) {
	require.True(t, t.Run(name, func(t *testing.T) { s.Dir = s.In(t); test(t, s) }))
}

func (s stage) hostname(inName string) string {
	return gcprig.Hostname(s.cloud.All("instances", inName)[0])
}

func (s stage) ids(inName string) (ids []string) {
	for _, instance := range s.cloud.All("instances", inName) {
		ids = append(ids, instance.Text("id"))
	}
	return ids
}

// assertWhole checks that the Nodes are the instances, and that every backend passes its check.
func (s stage) assertWhole(t *testing.T) {
	const facts = `{range .items[*]}{.metadata.name} {.spec.providerID} {.metadata.labels.topology\.kubernetes\.io/zone} ` +
		`{.metadata.labels.node\.kubernetes\.io/instance-type} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}`
	var want []string
	for _, i := range s.cloud.All("instances", "") {
		want = append(want, fmt.Sprintf("%s gce://example-project/%s/%s %[2]s %[4]s True", gcprig.Hostname(i), path.Base(i.Text("zone")), i.Text("name"), path.Base(i.Text("machineType"))))
	}
	assert.ElementsMatch(t, want, strings.Split(strings.TrimSpace(s.Get(t, "nodes", facts)), "\n"))
	// A balancer with no healthy backend uses them all, which would hide a check that cannot pass.
	harness.Eventually(t, func(c *assert.CollectT) {
		for _, p := range s.cloud.Describe().Passthroughs {
			if assert.NotEmpty(c, p.Backends, p) && p.Check.Port != 80 {
				assert.Equal(c, p.Backends, p.Healthy(t.Context()), p)
			}
		}
	})
}

func TestRehearsalInANewVPC(t *testing.T) {
	c := newProject(t)
	before := c.Census()
	s := newStage(t, c, config("demo", ownVPC, 3, 1), netip.Addr{})
	t.Log(s.Create().Output)
	s.assertWhole(t)
	assert.Empty(t, c.All("b", ""))
	assert.Len(t, c.All("firewalls", ""), 6)
	assert.NotContains(t, s.Read(".openshift_install.log"), gcprig.TokenPrefix)

	s.step(t, "an application is public, and pods get names but no user data", podsAreServed)
	s.step(t, "only the ports that are needed are open", portsAreClosed)
	s.step(t, "an edit reaches a worker in place, and the pool grows", func(t *testing.T, s stage) {
		old, hostname := s.ids(""), s.hostname("-worker-")
		s.Edit(harness.ConfigFile, "name: worker, replicas: 1", "name: worker, replicas: 2, kubelet: {maxPods: 77}")
		t.Log(s.Apply())
		s.Kubectl("wait", "--for=jsonpath={.status.capacity.pods}=77", "--timeout=1m", "node/"+hostname).OK(t)
		assert.Subset(t, s.ids(""), old)
		assert.Len(t, s.ids("-worker-"), 2)
		s.assertWhole(t)
	})
	s.step(t, "the pool shrinks, and moves to another type and zone", func(t *testing.T, s stage) {
		s.Edit(harness.ConfigFile, "replicas: 2,", "replicas: 1, platform: {gcp: {type: e2-standard-2, zones: [us-east1-d]}},")
		t.Log(s.Apply())
		require.Len(t, s.ids("-worker-"), 1)
		assert.Contains(t, s.hostname("-worker-"), ".us-east1-d.")
		assert.Len(t, c.All("instanceGroupManagers", ""), 1)
		assert.Len(t, c.All("instanceTemplates", ""), 1)
		s.assertWhole(t)
	})
	s.step(t, "a master is replaced, and no write is lost", func(t *testing.T, s stage) {
		old, ledger := s.ids("-master-1"), s.StartLedger()
		t.Log(s.Install("replace", "machine", "master-1", "--timeout", "10m").OK(t))
		t.Log("Failed writes:", ledger.AssertNothingLost(t))
		assert.NotEqual(t, old, s.ids("-master-1"))
		assert.Len(t, s.ids("-master-"), 3)
		s.assertWhole(t)
	})
	destroy(t, s.Dir)
	assertCensus(t, before, c)
}

func podsAreServed(t *testing.T, s stage) {
	worker := s.hostname("-worker-")
	s.machines.LoadWorkload(t, worker)
	s.Publish("web", "web.apps.demo.example.com", "other.apps.demo.example.com")
	defer s.Kubectl("delete", "pod", "web")
	harness.Eventually(t, func(t *assert.CollectT) { harness.Shell("curl -fsS -m 5 http://web.apps.demo.example.com").OK(t) })

	// The rehearsal has its DNS and metadata server at another address, so each node's rules are copied for that.
	metadata := "http://" + rehearsal.Resolver.String()
	s.GetFrom("web", metadata).OK(t)
	for _, node := range s.machines.Hostnames() {
		s.machines.Exec(node, "sh", "-ec", `iptables -t mangle -S | grep 169.254.169.254 | sed "s/169.254.169.254/$1/" | xargs -L 1 iptables -t mangle`, "sh", rehearsal.Resolver.String()).OK(t)
	}
	assert.NotZero(t, s.GetFrom("web", metadata).Code)
	// CoreDNS has never seen this name.
	harness.Eventually(t, func(t *assert.CollectT) { s.GetFrom("web", "http://other.apps.demo.example.com").OK(t) })
}

func portsAreClosed(t *testing.T, s stage) {
	const curlTimedOut = 28
	assert.Equal(t, curlTimedOut, harness.Shell("curl -ksS -m 2 https://api.demo.example.com:22623/healthz").Code)
	assert.Equal(t, curlTimedOut, harness.Shell("curl -ksS -m 2 https://api.demo.example.com:10250").Code)
	fromWorker := func(address string) harness.Result {
		return s.machines.Exec(s.hostname("-worker-"), "curl", "-ksS", "-m", "2", "https://"+address)
	}
	master := s.cloud.All("instances", "-master-0")[0].Text("networkInterfaces.networkIP")
	fromWorker("api-int.demo.example.com:6443").OK(t)
	assert.Equal(t, curlTimedOut, fromWorker(master+":2379").Code)
	assert.Contains(t, s.machines.Exec(s.hostname("-master-0"), "getent", "hosts", "api-int.demo.example.com").OK(t), "10.0.0.")
	assert.Contains(t, s.machines.Exec(s.hostname("-master-0"), "sh", "-c", "ip route get $(getent hosts api-int.demo.example.com | cut -d ' ' -f 1)").OK(t), "local ",
		"a master reaches only itself at the balancer")
}

// TestRehearsalInASharedVPC has no guest agents, no public address and the longest names. It shows that the rehearsal can fail.
func TestRehearsalInASharedVPC(t *testing.T) {
	const exitBootstrap = 5
	c := newSharedVPC(t)
	before := c.Census()
	s := newStage(t, c, config(longName, sharedVPC+", osImage: fedora-coreos-stable", 1, 1)+"publish: Internal\naddons: []\n", netip.MustParseAddr("10.0.9.9"))
	s.held.Store(true)
	provision(t, s.Dir)
	c.Remove(c.All("firewalls", "-masters")[0].Text("selfLink"))
	s.held.Store(false)
	harness.Eventually(t, func(t *assert.CollectT) {
		result := s.Install("wait-for", "bootstrap-complete", "--timeout", "10s")
		assert.Equal(t, exitBootstrap, result.Code)
		assert.Regexp(t, `every etcd member is healthy: .*:2379`, result.Output)
	})

	made := s.ids("-master-")
	t.Log(s.Create().Output)
	assert.Equal(t, made, s.ids("-master-"))
	s.assertWhole(t)
	for _, rule := range c.All("firewalls", "") {
		assert.Contains(t, rule.Text("selfLink"), "/example-host/")
	}

	s.step(t, "without the add-on, port 80 leads to the workers", func(t *testing.T, s stage) {
		s.machines.LoadWorkload(t, s.hostname("-worker-"))
		s.StartPod("web", "")
		harness.Eventually(t, func(t *assert.CollectT) {
			harness.Shell("curl -fsS -m 5 http://web.apps." + longName + ".example.com").OK(t)
		})
	})
	// The containers go on running.
	s.step(t, "the instances stop and start", func(t *testing.T, s stage) {
		for _, command := range [][2]string{{"stop", "TERMINATED"}, {"start", "RUNNING"}} {
			t.Log(s.Install(command[0], "cluster", "--timeout", "4m").OK(t))
			harness.Eventually(t, func(t *assert.CollectT) {
				for _, instance := range c.All("instances", "") {
					assert.Equal(t, command[1], instance.Text("status"))
				}
			})
		}
		s.assertWhole(t)
	})
	destroy(t, s.Dir)
	assertCensus(t, before, c)
}
