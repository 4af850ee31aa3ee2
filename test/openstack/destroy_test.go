//go:build e2e

package openstack

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// TestDestroyAmongNeighbours boots no machine: it stops each install where that begins to wait.
func TestDestroyAmongNeighbours(t *testing.T) {
	p := newProject(t)
	public := p.list(p.Network, "networks?name=public", "networks")[0]
	ownIP := p.create(p.Network, "floatingips", "floatingip", fmt.Sprintf(`"floating_network_id": %q`, public.ID))
	d := p.newDir(t, 3, 2, "apiFloatingIP: "+ownIP.Address)
	d.Install("create", "ignition-configs").OK(t)
	infraID := d.InfraID()

	// The user's own things, named like the cluster's.
	network := p.create(p.Network, "networks", "network", fmt.Sprintf(`"name": "%s-network"`, infraID))
	subnet := p.create(p.Network, "subnets", "subnet", fmt.Sprintf(`"network_id": %q, "cidr": "172.16.0.0/24", "ip_version": 4`, network.ID))
	p.call(p.Network, http.MethodPut, "subnets/"+subnet.ID+"/tags", fmt.Sprintf(`{"tags": ["openshiftClusterID=%s0"]}`, infraID))
	p.create(p.Compute, "os-server-groups", "server_group", fmt.Sprintf(`"name": "%s-master", "policies": ["affinity"]`, infraID))
	usersOwn := p.everything()

	neighbour := p.newDir(t, 1, 0, "")
	robot := p.create(p.Identity, "users/"+p.UserID+"/application_credentials", "application_credential", `"name": "robot"`)
	p.useCloud(neighbour, fmt.Sprintf("application_credential_id: %q, application_credential_secret: %q", robot.ID, robot.Secret))
	createUntil(t, neighbour, provisioned, interrupt)
	withNeighbour := p.everything()

	createUntil(t, d, provisioned, interrupt)
	t.Run("everything is tagged", func(t *testing.T) { everythingIsTagged(t, p, infraID, withNeighbour) })
	t.Run("no file has the credential, and no log the token", func(t *testing.T) {
		assert.Equal(t, 1, harness.Shell(`grep -rlF -e "$1" "$2"`, robot.Secret, neighbour.Path).Code)
		assert.NotContains(t, d.Read(".openshift_install.log"), p.fetchToken(infraID))
	})
	t.Run("list clusters", func(t *testing.T) {
		listed := d.Install("list", "clusters", "--platform", "openstack", "--cloud", "lab").OK(t)
		assert.Regexp(t, infraID+` +\d+[sm]`, listed)
		assert.Contains(t, listed, neighbour.InfraID())
	})
	t.Run("destroy bootstrap revokes the token and leaves the rest", func(t *testing.T) {
		token := p.fetchToken(neighbour.InfraID())
		require.True(t, p.tokenWorks(token))
		before := p.everything()
		neighbour.Install("destroy", "bootstrap").OK(t)
		assert.False(t, p.tokenWorks(token))
		assert.True(t, p.tokenWorks(p.fetchToken(infraID)))

		after := p.everything()
		gone := slices.DeleteFunc(before, func(line string) bool { return slices.Contains(after, line) })
		assert.Len(t, gone, 6, "a server, its port and four images: %s", gone)
		withNeighbour = slices.DeleteFunc(withNeighbour, func(line string) bool { return slices.Contains(gone, line) })
	})

	// The user has joined a subnet to the cluster's router, and routes through it.
	routers := p.list(p.Network, "routers?name="+infraID+"-router", "routers")
	p.call(p.Network, http.MethodPut, "routers/"+routers[0].ID+"/add_router_interface", fmt.Sprintf(`{"subnet_id": %q}`, subnet.ID))
	p.call(p.Network, http.MethodPut, "routers/"+routers[0].ID, `{"router": {"routes": [{"destination": "172.17.0.0/24", "nexthop": "172.16.0.9"}]}}`)

	token := p.fetchToken(infraID)
	lost := harness.NewDir(t, "")
	lost.Env = d.Env
	require.NoError(t, os.Remove(lost.Join("install-config.yaml")))
	lost.Write("metadata.json", d.Read("metadata.json"))
	t.Log(lost.Install("destroy", "cluster").OK(t))
	assert.Equal(t, withNeighbour, p.everything())
	assert.False(t, p.tokenWorks(token))

	neighbour.Install("destroy", "cluster").OK(t)
	assert.Equal(t, usersOwn, p.everything())
}

func everythingIsTagged(t *testing.T, p *project, infraID string, others []string) {
	ours := func(all []resource) []resource {
		return slices.DeleteFunc(all, func(r resource) bool {
			return r.Owner == "network:router_interface" || slices.ContainsFunc(others, func(line string) bool { return strings.Contains(line, r.ID) })
		})
	}
	check := func(kind string, count int, all []resource) {
		all = ours(all)
		assert.Len(t, all, count, kind)
		for _, r := range all {
			assert.Contains(t, r.Tags, "openshiftClusterID="+infraID, r.Name)
			assert.True(t, strings.HasPrefix(r.Name, infraID+"-"), r.Name)
		}
	}
	check("servers", 7, p.servers())
	check("images", 5, p.images())
	for kind, count := range map[string]int{"networks": 1, "subnets": 1, "routers": 1, "security_groups": 3, "ports": 7, "trunks": 5, "floatingips": 0} {
		check(kind, count, p.neutron(kind))
	}
	for _, image := range p.images() {
		assert.Equal(t, "private", image.Visibility, image.Name)
	}
	groups := ours(p.list(p.Compute, "os-server-groups", "server_groups"))
	require.Len(t, groups, 1)
	assert.Equal(t, []string{"soft-anti-affinity"}, groups[0].Policies)
	assert.Len(t, groups[0].Members, 3)
	for _, ip := range p.neutron("floatingips") {
		assert.NotEmpty(t, ip.Port, ip.Address)
	}
}

func TestDestroyAfterAKill(t *testing.T) {
	p := newProject(t)
	before := p.everything()
	for name, moment := range map[string]string{
		"among the first requests": "resources: openstack_",
		"among the servers":        "resources: openstack_compute_instance_v2",
	} {
		t.Run(name, func(t *testing.T) {
			d := p.newDir(t, 1, 1, "")
			createUntil(t, d, moment, (*os.Process).Kill)
			require.NotEqual(t, before, p.everything())
			// What a kill between Neutron's two requests leaves, whether or not this one fell there.
			p.create(p.Network, "networks", "network", fmt.Sprintf(`"description": "[openshift-install openshiftClusterID=%s]"`, d.InfraID()))

			elsewhere := d.In(t)
			elsewhere.Path = t.TempDir()
			elsewhere.Install("destroy", "cluster", "--platform", "openstack", "--cloud", "lab", "--infra-id", d.InfraID()).OK(t)
			assert.Equal(t, before, p.everything())
		})
	}
}

func TestResumeAfterAKill(t *testing.T) {
	p := newProject(t)
	before := p.everything()
	d := p.newDir(t, 1, 1, "")
	createUntil(t, d, "resources: openstack_networking_secgroup_rule_v2", (*os.Process).Kill)
	createUntil(t, d, "resources: openstack_networking_trunk_v2", interrupt)
	createUntil(t, d, provisioned, interrupt)
	for kind, count := range map[string]int{"networks": 1, "routers": 1, "floatingips": 1, "trunks": 2, "ports": 4 + 1} {
		assert.Len(t, p.neutron(kind), count, kind)
	}
	assert.Len(t, p.servers(), 4)
	assert.Len(t, p.images(), 4+3, "only the token is uploaded by each run")

	made := p.everything()
	require.NoError(t, os.Remove(d.Join("terraform.tfstate")))
	result := d.Install("create", "cluster")
	assert.Equal(t, 4, result.Code)
	assert.Contains(t, result.Output, "terraform.tfstate does not know of server")
	assert.Equal(t, made, p.everything())

	d.Install("destroy", "cluster").OK(t)
	assert.Equal(t, before, p.everything())
}
