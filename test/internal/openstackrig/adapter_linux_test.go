//go:build e2e

package openstackrig

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestAMembersServerBootsFromItsUserData(t *testing.T) {
	cloud, ctx := Start(t), t.Context()
	p := cloud.NewProject(t)
	r := cloud.Rehearse(t, p.ID)

	disk := 1
	_, err := flavors.Create(ctx, p.Compute, flavors.CreateOpts{Name: "mine", RAM: 1, VCPUs: 1, Disk: &disk}).Extract()
	assert.True(t, gophercloud.ResponseCodeIs(err, http.StatusForbidden), "a member is no administrator: %v", err)

	offered, err := all(ctx, flavors.ListDetail(p.Compute, nil), flavors.ExtractFlavors)
	require.NoError(t, err)
	image, err := images.Create(ctx, p.Image, images.CreateOpts{Name: "os", ContainerFormat: "bare", DiskFormat: "raw"}).Extract()
	require.NoError(t, err)
	require.NoError(t, imagedata.Upload(ctx, p.Image, image.ID, strings.NewReader("disk")).ExtractErr())
	network, err := networks.Create(ctx, p.Network, networks.CreateOpts{}).Extract()
	require.NoError(t, err)
	_, err = subnets.Create(ctx, p.Network, subnets.CreateOpts{NetworkID: network.ID, CIDR: "10.0.0.0/24", IPVersion: 4, DNSNameservers: []string{"10.0.0.254"}}).Extract()
	require.NoError(t, err)
	server, err := servers.Create(ctx, p.Compute, servers.CreateOpts{
		ConfigDrive: new(true), Name: "one", ImageRef: image.ID, FlavorRef: offered[0].ID, Networks: []servers.Network{{UUID: network.ID}},
		UserData: []byte(`{"ignition": {"version": "3.3.0"}, "storage": {"files": [{"path": "/etc/greeting", "contents": {"source": "data:,hello"}}]}}`),
	}, nil).Extract()
	require.NoError(t, err)

	harness.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "nameserver 10.0.0.254\nhello", r.Exec("one", "cat", "/etc/resolv.conf", "/etc/greeting").Output)
	})
	require.NoError(t, servers.Delete(ctx, p.Compute, server.ID).ExtractErr())
	harness.Eventually(t, func(t *assert.CollectT) { assert.Empty(t, r.Hostnames()) })
}
