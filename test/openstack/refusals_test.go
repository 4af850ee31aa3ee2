//go:build e2e

package openstack

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/openstackrig"
)

func TestRefusals(t *testing.T) {
	p := newProject(t)
	before := p.everything()
	refused := func(t *testing.T, d *harness.Dir, messages ...string) {
		result := d.Install("create", "cluster", "--timeout", "2m")
		assert.Equal(t, 4, result.Code, result.Output)
		for _, message := range messages {
			assert.Contains(t, result.Output, message)
		}
		assert.NotContains(t, result.Output+d.Read(".openshift_install.log"), "hunter2")
	}

	t.Run("a wrong password", func(t *testing.T) {
		d := p.newDir(t, 1, 1, "")
		p.useCloud(d, p.passwordAuth("hunter2"))
		refused(t, d, "refused the credentials for cloud lab")
	})
	t.Run("an unknown flavor and network", func(t *testing.T) {
		d := p.newDir(t, 1, 1, "")
		d.Edit("install-config.yaml", "m1.small", "m1.smal")
		d.Edit("install-config.yaml", "public", "outside")
		refused(t, d, "choose one of m1.tiny, m1.small, m1.medium", "choose one of public")
	})
	t.Run("a small flavor, and unknown zones", func(t *testing.T) {
		d := p.newDir(t, 1, 1, "")
		d.Edit("install-config.yaml", "m1.small", "m1.tiny")
		d.Edit("install-config.yaml", "[nova]", "[moon], rootVolume: {size: 30, zones: [mars]}")
		refused(t, d, "flavor m1.tiny has 1 vCPUs, 512 MiB", "choose one of nova", "choose one of "+openstackrig.VolumeZone)
	})
	t.Run("a dry run, with the variables of an openrc file", func(t *testing.T) {
		d := p.newDir(t, 1, 1, "")
		d.Edit("install-config.yaml", "cloud: lab", "")
		d.Env = []string{
			"OS_AUTH_URL=" + p.cloud.AuthURL, "OS_CACERT=" + p.cloud.CAFile, "OS_USERNAME=" + p.Credentials.Username, "OS_PASSWORD=" + p.Credentials.Password,
			"OS_USER_DOMAIN_NAME=Default", "OS_PROJECT_ID=" + p.ID,
		}
		plan := d.Install("create", "cluster", "--dry-run").OK(t)
		assert.Contains(t, plan, "create openstack_networking_router_v2.external")
		assert.Contains(t, plan, "create openstack_compute_instance_v2.bootstrap")
	})
	t.Run("full quotas", func(t *testing.T) {
		p.call(p.admin.Compute, http.MethodPut, "os-quota-sets/"+p.ID, `{"quota_set": {"instances": 3}}`)
		p.call(p.admin.Network, http.MethodPut, "quotas/"+p.ID, `{"quota": {"floatingip": 0}}`)
		refused(t, p.newDir(t, 1, 1, ""), "quota of instances: the cluster needs 4, and 3 of 3 are free", "quota of floating IPs")
	})
	assert.Equal(t, before, p.everything())
}
