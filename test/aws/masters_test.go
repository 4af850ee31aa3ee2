//go:build e2e

package aws

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMastersComeAndGo(t *testing.T) {
	s := newStage(t, config("demo", 1, 1))
	before := s.endpoint.Census(t)
	s.install(t)
	// Every step ends with these masters in the balancers, and with no other Nodes.
	assertMasters := func(t *testing.T, s stage, count int) []server {
		found := s.inventory(t)
		masters := found.named("-master-0")
		for _, name := range []string{"-master-1", "-master-2", "-master-spare"} {
			masters = append(masters, found.named(name)...)
		}
		require.Len(t, masters, count)
		for _, b := range found.balancers {
			for _, l := range b.listeners {
				if l.port == 6443 || l.port == 22623 {
					assert.Len(t, l.targets, count, l.port)
				}
			}
		}
		assertNodesAre(t, s, found)
		return masters
	}
	terminate := func(t *testing.T, servers ...server) {
		made(ec2.NewFromConfig(s.endpoint.Config()).TerminateInstances(t.Context(), &ec2.TerminateInstancesInput{InstanceIds: instanceIDs(servers)}))
		harness.Eventually(t, func(t *assert.CollectT) { assert.NotContains(t, s.machines.Hostnames(), servers[0].hostname()) })
	}

	for _, step := range []struct {
		name string
		test func(*testing.T, stage)
	}{
		{"more masters of a new type", func(t *testing.T, s stage) {
			proxy := s.endpoint.Proxy(t, simulator("", nil), quotas(nil))
			s.Env = proxy.Env()
			ledger := s.StartLedger()
			s.Edit(harness.ConfigFile, "controlPlane: {replicas: 1", "controlPlane: {platform: {aws: {type: c5.large}}, replicas: 3")
			t.Log(s.Install("create", "cluster", "--timeout", "15m").OK(t))
			ledger.AssertNothingLost(t)
			assertDocumented(t, proxy)
			for _, master := range assertMasters(t, s, 3) {
				assert.EqualValues(t, "c5.large", master.InstanceType)
			}
		}},
		{"a lost master is replaced", func(t *testing.T, s stage) {
			terminate(t, s.inventory(t).named("-master-1")...)
			assert.Contains(t, s.Install("create", "cluster").Output, "Run `replace machine")
			t.Log(s.Install("replace", "machine", "master-1", "--timeout", "8m").OK(t))
			assertMasters(t, s, 3)
		}},
		{"fewer masters", func(t *testing.T, s stage) {
			s.Edit(harness.ConfigFile, "replicas: 3", "replicas: 1")
			t.Log(s.Install("create", "cluster", "--timeout", "8m").OK(t))
			assertMasters(t, s, 1)
		}},
		{"a restore with every master lost, and after a destroy", func(t *testing.T, s stage) {
			file := s.BackUp()
			terminate(t, s.inventory(t).named("-master-0")...)
			s.AssertRestored(s.Install(harness.RestoreArgs(file)...))
			assertMasters(t, s, 1)
			assert.Empty(t, s.inventory(t).named("-bootstrap"))

			s.Install("destroy", "cluster").OK(t)
			// A rehearsed machine ends a moment after its instance.
			harness.Eventually(t, func(t *assert.CollectT) { assert.Empty(t, s.machines.Hostnames()) })
			s.AssertRestored(s.Install(harness.RestoreArgs(file)...))
			assertMasters(t, s, 1)
		}},
	} {
		in := s
		require.True(t, t.Run(step.name, func(t *testing.T) { in.Dir = s.In(t); step.test(t, in) }))
	}
	destroy(t, s.Dir)
	requireSame(t, before, s.endpoint.Census(t))
}
