//go:build e2e

package libvirt

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt"
)

// The installer scales only a cluster that has come up, so this calls the platform itself.
func TestProvisionFollowsTheMachineList(t *testing.T) {
	d := blankDir(t, config("demo", 1, 2, small, ""))
	provision(t, d)
	d.Install("destroy", "bootstrap").OK(t)
	id := d.InfraID()
	untouched := func() string { return virsh("domid", id+"-master-0").OK(t) + virsh("domid", id+"-worker-1").OK(t) }
	before := untouched()

	log, _ := test.NewNullLogger()
	p := libvirt.New(log)
	parsed, _, err := installconfig.Parse([]byte(d.Read("install-config.yaml")))
	require.NoError(t, err)
	site, err := p.Site(t.Context(), parsed, api.Site{})
	require.NoError(t, err)
	cluster := platform.Cluster{Dir: d.Path, Config: parsed, Site: site, Metadata: api.Metadata{InfraID: id}, BootstrapGone: true}
	for _, name := range []string{"master-0", "worker-1", "worker-2"} {
		pool, _, _ := strings.Cut(name, "-")
		cluster.Machines = append(cluster.Machines,
			api.Machine{Name: id + "-" + name, Pool: pool, Spec: json.RawMessage(`{"vcpus":1,"memoryMiB":512,"diskGiB":8}`)})
	}
	// A worker that is shut off must go too.
	virsh("destroy", id+"-worker-0").OK(t)
	require.NoError(t, p.Check(t.Context(), cluster))
	made, err := p.Provision(t.Context(), cluster)
	require.NoError(t, err)

	assert.JSONEq(t, strings.ReplaceAll(`{"addresses": {"ID-master-0": "192.168.126.3", "ID-worker-1": "192.168.126.5", "ID-worker-2": "192.168.126.6"}}`,
		"ID", id), string(made.Outputs))
	assert.Equal(t, before, untouched())
	assert.Contains(t, host(t), id+"-worker-2 running")
	assert.NotRegexp(t, "worker-0|bootstrap", host(t)+virsh("net-dumpxml", id).OK(t))
}
