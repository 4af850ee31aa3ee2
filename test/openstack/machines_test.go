//go:build e2e

package openstack

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack"
	"github.com/installer/installer/test/internal/harness"
)

// direct calls the platform itself, for a cluster of one master that is past its bootstrap.
type direct struct {
	*openstack.Platform
	cluster platform.Cluster
	t       *testing.T
}

func newDirect(t *testing.T, d *harness.Dir) *direct {
	name, value, _ := strings.Cut(d.Env[0], "=")
	t.Setenv(name, value)
	config, _, err := installconfig.Parse([]byte(d.Read("install-config.yaml")))
	require.NoError(t, err)
	o := &direct{openstack.New(logrus.New()), platform.Cluster{Dir: d.Path, Config: config, BootstrapGone: true}, t}
	require.NoError(t, json.Unmarshal([]byte(d.Read("metadata.json")), &o.cluster.Metadata))
	o.cluster.Site, err = o.Site(t.Context(), config, api.Site{})
	require.NoError(t, err)
	return o
}

func (o *direct) name(suffix string) string { return o.cluster.Metadata.InfraID + "-" + suffix }

// provision asks for these workers, all of one flavor.
func (o *direct) provision(flavor string, workers ...string) {
	o.t.Helper()
	o.cluster.Machines = []api.Machine{{Name: o.name("master-0"), Pool: api.MasterPool, Spec: json.RawMessage(`{"flavor": "m1.medium"}`)}}
	for _, worker := range workers {
		o.cluster.Machines = append(o.cluster.Machines, api.Machine{Name: o.name(worker), Pool: "worker", Spec: fmt.Appendf(nil, `{"flavor": %q}`, flavor)})
	}
	_, err := o.Provision(o.t.Context(), o.cluster)
	require.NoError(o.t, err)
}

func (o *direct) machines() []platform.Machine {
	machines, err := o.Machines(o.t.Context(), o.cluster)
	require.NoError(o.t, err)
	return machines
}

func (o *direct) deleteWorker(suffix string) error {
	return o.DeleteWorker(o.t.Context(), o.cluster, platform.Machine{Name: o.name(suffix)})
}

// TestMachines boots no machine, so it has no API, without which `create cluster` changes nothing.
func TestMachines(t *testing.T) {
	p := newProject(t)
	empty := p.everything()
	d := p.newDir(t, 1, 1, "")
	createUntil(t, d, provisioned, interrupt)
	d.Install("destroy", "bootstrap").OK(t)
	o, stale := newDirect(t, d), d.Read("terraform.tfstate")

	machines := o.machines()
	require.Len(t, machines, 2)
	assert.Equal(t, "10.0.0.4", machines[0].Address.String())
	assert.True(t, machines[1].Running)
	require.NoError(t, o.Stop(t.Context(), o.cluster, machines[1:]))
	require.NoError(t, o.StopGateway(t.Context(), o.cluster))
	assert.Equal(t, "SHUTOFF ACTIVE SHUTOFF", p.server("-service").Status+" "+p.server("-master-0").Status+" "+p.server("-worker-0").Status)
	assert.False(t, o.machines()[1].Running)
	started, err := o.Start(t.Context(), o.cluster)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{o.name("service"), o.name("worker-0")}, started)
	harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, machines, o.machines()) })

	// A worker is added, and one that is no longer listed stays.
	before := p.everything()
	o.provision("m1.small", "worker-1")
	grown := p.everything()
	assert.Subset(t, grown, before)
	assert.Len(t, grown, len(before)+3, "a server, a port and a trunk")

	// A state that lacks a worker, or everything, loses and doubles nothing. Nor do a new flavor and a new image.
	for _, state := range []string{stale, ""} {
		d.Write("terraform.tfstate", state)
		o.provision("m1.medium", "worker-0", "worker-1")
		assert.Equal(t, grown, p.everything())
	}
	assert.Equal(t, "m1.small", p.server("-worker-0").Flavor.Name)

	// A worker whose server was lost gets a new one on its port.
	address, lost := o.machines()[2].Address, p.server("-worker-1")
	p.call(p.Compute, http.MethodDelete, "servers/"+lost.ID, "")
	harness.Eventually(t, func(t *assert.CollectT) { assert.Len(t, o.machines(), 2) })
	o.provision("m1.small", "worker-0", "worker-1")
	assert.Len(t, p.everything(), len(grown))
	assert.Equal(t, address, o.machines()[2].Address)

	o.cluster.Machines = nil
	for _, name := range []string{"master-0", "service"} {
		assert.ErrorContains(t, o.deleteWorker(name), "is no worker")
	}
	for _, name := range []string{"worker-0", "worker-1", "worker-1"} {
		require.NoError(t, o.deleteWorker(name))
	}
	assert.False(t, slices.ContainsFunc(p.everything(), func(line string) bool { return strings.Contains(line, "-worker-") }))

	// This state has a worker that is gone.
	d.Write("terraform.tfstate", stale)
	d.Write("newer.img", "Another operating system.")
	o.cluster.Config.Platform.OpenStack.ClusterOSImage = "./newer.img"
	o.provision("m1.medium", "worker-0")
	worker := p.server("-worker-0")
	assert.Equal(t, "m1.medium", worker.Flavor.Name)
	assert.NotEqual(t, p.server("-master-0").Image.ID, worker.Image.ID)
	assert.Len(t, p.images(), 2)
	assert.Len(t, o.machines(), 2)

	d.Install("destroy", "cluster").OK(t)
	assert.Equal(t, empty, p.everything())
	assert.Empty(t, o.machines())
}
