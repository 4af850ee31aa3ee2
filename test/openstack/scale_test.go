//go:build e2e

package openstack

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
)

// poolsGrowAndShrink ends with the very resources that it began with.
func (s stage) poolsGrowAndShrink(t *testing.T) {
	const (
		oneWorker = "compute: [{name: worker, replicas: 1}]"
		twoPools  = "compute: [{name: worker, replicas: 2}, {name: batch, replicas: 1}]"
	)
	d, p, infraID := s.In(t), s.project, s.InfraID()
	scale := func(from, to string, nodes ...string) {
		d.Edit("install-config.yaml", from, to)
		t.Log(d.Create().Output)
		assert.ElementsMatch(t, nodes, strings.Fields(d.Kubectl("get", "nodes", "-o", "jsonpath={.items[*].metadata.name}").OK(t)))
		d.Kubectl("wait", "--for=condition=Ready", "--timeout=0", "nodes", "--all").OK(t)
	}
	before := p.everything()

	scale(oneWorker, twoPools, s.master, s.worker, infraID+"-worker-1", infraID+"-batch-0")
	added := slices.DeleteFunc(p.everything(), func(line string) bool { return slices.Contains(before, line) })
	assert.Len(t, added, 2*3, "a server, a port and a trunk for each: %s", added)
	merged := harness.Shell(`echo "$1" | grep -o 'base64,H4sI[^"]*' | head -n 1 | cut -d, -f2 | base64 -d | gunzip`, string(p.userData("-batch-0"))).OK(t)
	assert.Equal(t, d.Read("batch.ign"), merged)

	scale(twoPools, oneWorker, s.master, s.worker)
	assert.Equal(t, before, p.everything())
}
