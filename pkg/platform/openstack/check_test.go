package openstack

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

const config = `apiVersion: v1
baseDomain: example.com
metadata: {name: demo}
networking: {machineNetwork: [{cidr: 10.1.2.0/24}]}
platform:
  openstack: {cloud: lab, externalNetwork: public, clusterOSImage: flatcar, defaultMachinePlatform: {type: small}}
controlPlane:
  platform: {openstack: {type: diskless, zones: [a, b], rootVolume: {size: 30, types: [fast, slow]}}}
compute: [{name: worker, replicas: 2}]
`

func (f *fake) cluster(t *testing.T, text string) platform.Cluster {
	config, _, err := installconfig.Parse([]byte(text))
	require.NoError(t, err)
	c := platform.Cluster{Config: config, Metadata: api.Metadata{InfraID: "demo-1"}}
	f.Describe(config, &c.Metadata)
	c.Site, err = f.Site(t.Context(), config, api.Site{})
	require.NoError(t, err)
	for _, pool := range append([]installconfig.Pool{config.ControlPlane}, config.Compute...) {
		specs, err := f.Specs(config, c.Site, pool)
		require.NoError(t, err)
		for n := range pool.Replicas {
			c.Machines = append(c.Machines, api.Machine{Name: fmt.Sprintf("demo-1-%s-%d", pool.Name, n), Pool: pool.Name, Spec: specs[n%len(specs)]})
		}
	}
	return c
}

func TestCheck(t *testing.T) {
	for _, c := range []struct{ from, to, refusal string }{
		{"public", "private", `platform.openstack.externalNetwork: there is no external network "private"; choose one of public`},
		{"type: small", "type: huge", `pool worker: there is no flavor "huge"; choose one of small, diskless, large`},
		{"type: small", "type: diskless", "pool worker: flavor diskless has 2 vCPUs, 4096 MiB of memory and 0 GiB of disk, and a worker needs"},
		{"type: diskless", "type: small", "pool master: flavor small with its root volume has 1 vCPUs"},
		{"flatcar", "fedora", `there is no image "fedora"; choose one of flatcar`},
		{"flatcar", "./absent.img", "platform.openstack.clusterOSImage: open absent.img: no such file"},
		{"[a, b]", "[a, c]", `pool master: there is no availability zone "c"; choose one of a, b`},
		{"slow]", "cheap]", `pool master: there is no volume type "cheap"; choose one of fast, slow`},
		{"type: small", "type: small, additionalSecurityGroupIDs: [g]", `pool worker: there is no security group with the ID "g", nor any other`},
		{"cloud: lab", "cloud: lab, apiFloatingIP: 192.0.2.1", "192.0.2.1 is in use by port theirs"},
		{"cloud: lab", "cloud: lab, apiFloatingIP: 192.0.2.9", `with the address "192.0.2.9"; choose one of 192.0.2.1`},
		{"replicas: 2", "replicas: 6", "quota of instances: the cluster needs 11, and 10 of 10 are free"},
		{"size: 30", "size: 60", "quota of volume storage (GiB): the cluster needs 240"},
	} {
		t.Run(c.to, func(t *testing.T) {
			f := newFake(t)
			f.items["/neutron/v2.0/floatingips"] = []string{`{"id": "ip", "floating_ip_address": "192.0.2.1", "port_id": "theirs"}`}
			err := f.Check(t.Context(), f.cluster(t, strings.Replace(config, c.from, c.to, 1)))
			require.ErrorContains(t, err, c.refusal)
			assert.Equal(t, 1, strings.Count(err.Error(), c.refusal), "once for a pool, not for each machine")
		})
	}
}

func TestQuotasCountOnlyWhatIsMissing(t *testing.T) {
	f := newFake(t)
	cluster := f.cluster(t, config)
	require.NoError(t, f.Check(t.Context(), cluster))

	f.answers["GET /nova/v2.1/limits"] = strings.Replace(f.answers["GET /nova/v2.1/limits"], `"maxTotalInstances": 10`, `"maxTotalInstances": 7, "totalInstancesUsed": 1`, 1)
	require.ErrorContains(t, f.Check(t.Context(), cluster), "needs 7, and 6 of 7 are free")
	f.failures["GET /nova/v2.1/limits"] = []int{http.StatusForbidden}
	require.NoError(t, f.Check(t.Context(), cluster), "a hidden quota is not a full one")

	write(t, "terraform.tfstate", "")
	f.items["/nova/v2.1/servers"] = []string{`{"name": "demo-1-master-0", "tags": ["openshiftClusterID=demo-1"]}`}
	require.NoError(t, f.Check(t.Context(), cluster))
}

func TestVariables(t *testing.T) {
	f := newFake(t)
	l, err := f.layOut(t.Context(), f.cluster(t, config))
	require.NoError(t, err)
	v := l.clusterVariables(nil)
	equal := func(want string, got any) {
		text, err := json.Marshal(got)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(text))
	}
	equal(`{"cidr": "10.1.2.0/24", "router": "10.1.2.1", "service": "10.1.2.2", "first_free": "10.1.2.7", "last_free": "10.1.2.254"}`, v.Network)
	equal(`{"role": "service", "flavor_id": "1", "address": "10.1.2.2"}`, v.Machines["demo-1-service"])
	equal(`{"role": "master", "flavor_id": "2", "address": "10.1.2.5", "zone": "b", "root_volume": {"size": 30, "type": "slow"}}`, v.Machines["demo-1-master-1"])
	equal(`{"role": "worker", "flavor_id": "1"}`, v.Machines["demo-1-worker-1"])
	assert.Len(t, v.Machines, 6)
}

// lastOption records the questions, and takes the cloud that works and then each last option.
type lastOption struct {
	platform.Prompter
	asked []string
}

func (p *lastOption) Select(_ context.Context, q platform.Question, options []string) (string, error) {
	p.asked = append(p.asked, q.Message+": "+strings.Join(options, " "))
	if q.Message == "Cloud" {
		return "lab", nil
	}
	return options[len(options)-1], nil
}

func TestInterview(t *testing.T) {
	ask := &lastOption{}
	answers, err := newFake(t).Interview(t.Context(), ask)
	require.NoError(t, err)
	assert.Equal(t, []string{"Cloud: lab robot untrusting wrong", "Region: east west", "External Network: public", "Flavor: large"}, ask.asked)
	assert.Equal(t, &installconfig.OpenStack{
		Cloud: "lab", Region: "west", ExternalNetwork: "public", DefaultMachinePlatform: &installconfig.OpenStackPool{Type: "large"},
	}, answers.Platform.OpenStack)
}

func TestTheServiceMachineOutlivesThePoolThatItIsLike(t *testing.T) {
	f := newFake(t)
	first, err := f.layOut(t.Context(), f.cluster(t, config))
	require.NoError(t, err)
	withoutWorkers := f.cluster(t, strings.Replace(config, "replicas: 2", "replicas: 0", 1))
	fresh, err := f.layOut(t.Context(), withoutWorkers)
	require.NoError(t, err)
	require.NotEqual(t, first.service.variable(), fresh.service.variable())

	applied, err := json.Marshal(first.clusterVariables(nil))
	require.NoError(t, err)
	write(t, "terraform.tfvars.json", string(applied))
	later, err := f.layOut(t.Context(), withoutWorkers)
	require.NoError(t, err)
	assert.Equal(t, first.service.variable(), later.service.variable())
}
