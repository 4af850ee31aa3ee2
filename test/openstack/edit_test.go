//go:build e2e

package openstack

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/internal/harness"
)

// editsApplyInPlace leaves a copy of the directory behind, and sees it refused.
func (s stage) editsApplyInPlace(t *testing.T) {
	d, stale, before := s.In(t), s.In(t), s.project.everything()
	stale.Path = t.TempDir()
	harness.Shell(`cp -a "$1/." "$2"`, d.Path, stale.Path).OK(t)

	key, public := harness.NewSSHKey(t)
	d.Edit("install-config.yaml", "{name: worker, ", "{name: worker, kubelet: {maxPods: 42}, ")
	d.Write("install-config.yaml", d.Read("install-config.yaml")+"sshKey: "+public)
	t.Log(d.Create().Output)
	worker := d.Kubectl("get", "--raw", "/api/v1/nodes/"+s.worker+"/proxy/configz").OK(t)
	assert.Contains(t, worker, `"maxPods":42`)
	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, harness.SSH(key, s.address, "ip", "address").OK(t), " 10.0.0.2/", "it is the service machine")
	})
	assert.Equal(t, before, s.project.everything())

	refused := stale.Install("create", "cluster", "--timeout", "2m")
	assert.Equal(t, 1, refused.Code, refused.Output)
	assert.Contains(t, refused.Output, "--take-over")
	assert.Equal(t, before, s.project.everything())
	harness.SSH(key, s.address, "true").OK(t)
}

func (s stage) flavorReplacesTheWorker(t *testing.T) {
	d, p := s.In(t), s.project
	master, service, old := p.server("-master-0"), p.server("-service"), p.server("-worker-0")
	d.Edit("install-config.yaml", "{name: worker, ", "{name: worker, platform: {openstack: {type: m1.medium}}, ")
	t.Log(d.Create().Output)
	worker := p.server("-worker-0")
	assert.NotEqual(t, old.ID, worker.ID)
	assert.Equal(t, "m1.medium", worker.Flavor.Name)
	assert.Equal(t, master.ID, p.server("-master-0").ID)
	assert.Equal(t, service.ID, p.server("-service").ID)
	assert.Equal(t, "True 42", d.Kubectl("get", "node", s.worker, "-o",
		`jsonpath={.status.conditions[?(@.type=="Ready")].status} {.status.capacity.pods}`).OK(t), "it has the earlier edit too")
}

// upgradeReplacesTheService starts from a service machine without the tag of its agent, as earlier releases made it.
func (s stage) upgradeReplacesTheService(t *testing.T) {
	d, p := s.In(t), s.project
	old := p.server("-service")
	tag := slices.IndexFunc(old.Tags, func(tag string) bool { return strings.HasPrefix(tag, "openshiftAgent=") })
	require.GreaterOrEqual(t, tag, 0)
	p.call(p.Compute, http.MethodDelete, "servers/"+old.ID+"/tags/"+old.Tags[tag], "")

	o := newDirect(t, d)
	var state struct {
		Assets struct{ Keys struct{ Value pki.Keys } }
	}
	require.NoError(t, json.Unmarshal([]byte(d.Read(".openshift_install_state.json")), &state))
	opened, err := release.Open(t.Context(), release.Options{Agent: "../../bin/plain/cluster-agent"})
	require.NoError(t, err)
	defer opened.Close()
	o.cluster.Keys, o.cluster.Release = state.Assets.Keys.Value, opened

	before := p.everything()
	o.provision("m1.small", "worker-0")
	assert.Equal(t, before, p.everything(), "only an upgrade replaces it")

	o.cluster.Upgrading = true
	o.provision("m1.small", "worker-0")
	after := p.everything()
	d.Kubectl("get", "nodes").OK(t)
	assert.Len(t, after, len(before))
	gone := slices.DeleteFunc(before, func(line string) bool { return slices.Contains(after, line) })
	assert.Equal(t, []string{"server " + s.service + " " + old.ID + "\n"}, gone)

	o.provision("m1.small", "worker-0")
	assert.Equal(t, after, p.everything(), "it is replaced once")
}
