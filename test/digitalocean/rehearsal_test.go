//go:build e2e

package digitalocean

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/oceanrig"
	"github.com/installer/installer/test/internal/rehearsal"
)

// stage is an install directory whose droplets really boot.
type stage struct {
	*harness.Dir
	cloud    *oceanrig.Cloud
	machines *rehearsal.Rehearsal
}

func (s stage) step(t *testing.T, name string, test func(*testing.T, stage)) {
	require.True(t, t.Run(name, func(t *testing.T) { s.Dir = s.In(t); test(t, s) }))
}

func (s stage) machine(name string) rehearsal.Machine {
	all := s.cloud.Describe().Machines
	return all[slices.IndexFunc(all, func(m rehearsal.Machine) bool { return strings.HasSuffix(m.Hostname, name) })]
}

// assertWhole checks that the Nodes are the droplets, at their private addresses, and that api-int has just the masters.
func (s stage) assertWhole(t *testing.T) {
	const facts = `{range .items[*]}{.metadata.name} {.status.addresses[?(@.type=="InternalIP")].address} {.metadata.labels.topology\.kubernetes\.io/region} ` +
		`{.metadata.labels.node\.kubernetes\.io/instance-type} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}`
	var nodes, records []string
	s.cloud.With(func(state *oceanrig.State) {
		for _, d := range state.Droplets {
			_, private := d.Addresses()
			if nodes = append(nodes, fmt.Sprintf("%s %s fra1 %s True", d.Name, private, d.SizeSlug)); strings.Contains(d.Name, "-master-") {
				records = append(records, "record api-int.demo.example.com "+private.String())
			}
		}
	})
	assert.ElementsMatch(t, nodes, strings.Split(strings.TrimSpace(s.Get(t, "nodes", facts)), "\n"))
	assert.ElementsMatch(t, records, containing(s.cloud, "api-int"))
}

// answering tries every port on which a machine listens, and some more, from the Internet.
func (s stage) answering(t *testing.T, address netip.Addr) (ports []string) {
	tried := []string{"22", "80", "443", "2379", "2380", "6443", "10250", "19531", "22623", "30000"}
	for _, hostname := range s.machines.Hostnames() {
		tried = append(tried, strings.Fields(s.machines.Exec(hostname, "sh", "-c", `ss -Htln | awk '{sub(/.*:/, "", $4); print $4}'`).OK(t))...)
	}
	var all sync.WaitGroup
	ports = slices.Compact(slices.Sorted(slices.Values(tried)))
	for n, port := range ports {
		all.Go(func() {
			// A refusal would show that the firewall let the call through.
			conn, err := net.DialTimeout("tcp", net.JoinHostPort(address.String(), port), 2*time.Second)
			if err == nil {
				conn.Close()
			} else if os.IsTimeout(err) {
				ports[n] = ""
			}
		})
	}
	all.Wait()
	return slices.DeleteFunc(ports, func(port string) bool { return port == "" })
}

func TestRehearsal(t *testing.T) {
	c := oceanrig.Start(t)
	s := stage{cloud: c, machines: rehearsal.Start(t, func(context.Context) (rehearsal.Cloud, error) { return c.Describe(), nil })}
	s.Dir = newDir(t, c, config(3, 1))
	create := s.Start("create", "cluster", "--timeout", "7m")
	harness.Eventually(t, func(t *assert.CollectT) { assert.FileExists(t, s.Join("outputs.json")) })
	assert.Equal(t, []string{"19531", "22"}, s.answering(t, s.machine("-bootstrap").Outer))
	output := create.Wait().OK(t)
	require.Contains(t, output, "Install complete!")
	t.Log(output)
	s.assertWhole(t)
	assert.Equal(t, []string{"tag openshift-install:" + s.InfraID() + ":bootstrap"}, containing(c, "bootstrap"))

	s.step(t, "from outside only the balancer's ports answer", func(t *testing.T, s stage) {
		assert.Equal(t, []string{"19531", "443", "6443", "80"}, s.answering(t, c.Describe().Balancers[0].Public))
		assert.Empty(t, s.answering(t, s.machine("-master-0").Outer))
		assert.Empty(t, s.answering(t, s.machine("-worker-0").Outer))
	})
	s.step(t, "an application is public, and the nodes talk over the VPC", func(t *testing.T, s stage) {
		s.machines.LoadWorkload(t, s.machine("-worker-0").Hostname)
		s.Publish("web", "web.apps.demo.example.com")
		defer s.Kubectl("delete", "pod", "web")
		harness.Eventually(t, func(t *assert.CollectT) { harness.Shell("curl -fsS -m 5 http://web.apps.demo.example.com").OK(t) })
		master := s.machine("-master-0")
		assert.NotContains(t, s.machines.Exec(master.Hostname, "sh", "-c", "ss -Htn state established; bridge fdb; ip -d link").OK(t), "203.0.113.")
	})
	s.step(t, "an edit reaches a worker in place, and the pool grows", func(t *testing.T, s stage) {
		old := s.machine("-worker-0")
		s.Edit(harness.ConfigFile, "name: worker, replicas: 1", "name: worker, replicas: 2, kubelet: {maxPods: 77}")
		t.Log(s.Apply())
		s.Kubectl("wait", "--for=jsonpath={.status.capacity.pods}=77", "--timeout=1m", "node/"+old.Hostname).OK(t)
		assert.Equal(t, old.ID, s.machine("-worker-0").ID)
		assert.Len(t, containing(c, "-worker-"), 2)
		s.assertWhole(t)
	})
	s.step(t, "the pool shrinks, and gets another size", func(t *testing.T, s stage) {
		s.Edit(harness.ConfigFile, "replicas: 2,", "replicas: 1, platform: {digitalocean: {size: s-4vcpu-8gb}},")
		t.Log(s.Apply())
		assert.Len(t, strings.Fields(s.Kubectl("get", "nodes", "-l", "node.kubernetes.io/instance-type=s-4vcpu-8gb", "-o", "name").OK(t)), 1)
		s.assertWhole(t)
	})
	s.step(t, "a master is replaced, and no write is lost", func(t *testing.T, s stage) {
		old, ledger := s.machine("-master-1"), s.StartLedger()
		t.Log(s.Install("replace", "machine", "master-1", "--timeout", "10m").OK(t))
		t.Log("Failed writes:", ledger.AssertNothingLost(t))
		assert.NotEqual(t, old.ID, s.machine("-master-1").ID)
		s.assertWhole(t)
	})
	// The containers go on running.
	s.step(t, "the droplets stop and start", func(t *testing.T, s stage) {
		for _, command := range [][2]string{{"stop", "off"}, {"start", "active"}} {
			t.Log(s.Install(command[0], "cluster", "--timeout", "4m").OK(t))
			c.With(func(state *oceanrig.State) {
				for _, d := range state.Droplets {
					assert.Equal(t, command[1], d.Status)
				}
			})
		}
	})
	assert.Equal(t, 1, harness.Shell(`grep -r "$1" "$2"`, oceanrig.Token, s.Path).Code, "the token is in no file")
	destroy(t, s.Dir)
	assert.Equal(t, spared, c.Census())
}
