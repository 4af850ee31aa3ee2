package openstackrig

import (
	"crypto/rand"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/projects"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/roles"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/users"
	"github.com/stretchr/testify/require"
)

// Project is a tenant with the default quotas and one user, who is only a member.
type Project struct {
	ID, UserID  string
	Credentials gophercloud.AuthOptions
	// Clients are that user's.
	Clients
}

// NewProject makes an empty project, which keeps a test apart from the others.
func (c *Cloud) NewProject(t testing.TB) Project {
	t.Helper()
	ctx, identity, name := t.Context(), c.Connect(t, c.Admin()).Identity, "test-"+rand.Text()[:8]

	project, err := projects.Create(ctx, identity, projects.CreateOpts{Name: name, DomainID: "default"}).Extract()
	require.NoError(t, err)
	user, err := users.Create(ctx, identity, users.CreateOpts{Name: name, DomainID: "default", Password: password}).Extract()
	require.NoError(t, err)
	member, err := all(ctx, roles.List(identity, roles.ListOpts{Name: "member"}), roles.ExtractRoles)
	require.NoError(t, err)
	require.Len(t, member, 1)
	require.NoError(t, roles.Assign(ctx, identity, member[0].ID, roles.AssignOpts{UserID: user.ID, ProjectID: project.ID}).ExtractErr())

	credentials := c.credentials(name)
	return Project{ID: project.ID, UserID: user.ID, Credentials: credentials, Clients: c.Connect(t, credentials)}
}
