package openstack

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

func (f *fake) populate() {
	f.items["/nova/v2.1/servers"] = []string{
		`{"id": "untagged", "name": "demo-1-master-0"}`,
		`{"id": "longer-id", "tags": ["openshiftClusterID=demo-12"], "created": "2025-03-01T00:00:00Z"}`,
		`{"id": "server", "tags": ["mine", "openshiftClusterID=demo-1"], "created": "2025-02-01T00:00:00Z"}`,
	}
	f.items["/nova/v2.1/os-server-groups"] = []string{
		`{"id": "same-prefix", "name": "demo-1-master"}`,
		`{"id": "group", "name": "demo-1-master [openshift-install openshiftClusterID=demo-1]"}`,
	}
	f.items["/neutron/v2.0/ports"] = []string{
		`{"id": "mention", "description": "a peer of openshiftClusterID=demo-1", "tags": ["other"]}`,
		`{"id": "port", "description": "[openshift-install openshiftClusterID=demo-1 openshiftRole=bootstrap]"}`,
	}
	f.items["/neutron/v2.0/subnets"] = []string{`{"id": "subnet", "tags": ["openshiftClusterID=demo-1"]}`}
	f.items["/neutron/v2.0/trunks"] = []string{`{"id": "foreign"}`, `{"id": "trunk", "tags": ["openshiftClusterID=demo-1"]}`}
	f.items["/cinder/v3/volumes"] = []string{
		`{"id": "volume", "description": "[openshift-install openshiftClusterID=demo-1]", "created_at": "2025-01-01T00:00:00.000000"}`,
	}
}

func (f *fake) destroy(ctx context.Context, identifier map[string]string) error {
	metadata := api.Metadata{InfraID: "demo-1", OpenStack: &api.OpenStackMetadata{Cloud: "lab", Identifier: identifier}}
	return platform.Destroy(ctx, f.log, func(ctx context.Context) ([]platform.Resource, error) { return f.Resources(ctx, metadata) })
}

func TestDestroyTakesOnlyTheExactMark(t *testing.T) {
	f := newFake(t)
	f.populate()
	f.failures["DELETE /neutron/v2.0/ports/port"] = []int{http.StatusConflict, http.StatusConflict}
	f.failures["DELETE /neutron/v2.0/subnets/subnet"] = []int{http.StatusNotFound}
	f.failures["GET /neutron/v2.0/trunks"] = []int{http.StatusNotFound, http.StatusInternalServerError}

	require.NoError(t, f.destroy(t.Context(), nil))
	require.Len(t, f.changes, 6)
	assert.Equal(t, "server", f.changes[0])
	assert.ElementsMatch(t, []string{"group", "trunk", "volume"}, f.changes[1:4])
	assert.Equal(t, []string{"port", "subnet"}, f.changes[4:])
}

func TestDestroyNeedsEveryTagOfTheIdentifier(t *testing.T) {
	f := newFake(t)
	f.populate()
	assert.ErrorContains(t, f.destroy(t.Context(), map[string]string{}), "identifier in metadata.json is empty")
	require.NoError(t, f.destroy(t.Context(), map[string]string{"openshiftClusterID": "demo-1", "openshiftRole": "bootstrap"}))
	assert.Equal(t, []string{"port"}, f.changes)
}

func TestDestroyStopsWhenRefused(t *testing.T) {
	f := newFake(t)
	f.populate()
	f.failures["DELETE /nova/v2.1/servers/server"] = []int{http.StatusForbidden}
	assert.ErrorIs(t, f.destroy(t.Context(), nil), platform.ErrRefused)
}

func TestClusters(t *testing.T) {
	f := newFake(t)
	f.populate()
	found, err := f.Clusters(t.Context(), platform.Location{Cloud: "lab"})
	require.NoError(t, err)
	assert.ElementsMatch(t, []platform.Found{
		{InfraID: "demo-1", Created: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)},
		{InfraID: "demo-12", Created: time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)},
	}, found)
}

func TestCredentials(t *testing.T) {
	for name, c := range map[string]struct {
		at      platform.Location
		env     map[string]string
		refusal string
	}{
		"a password in secure.yaml": {at: platform.Location{Cloud: "lab"}},
		"OS_CLOUD":                  {env: map[string]string{"OS_CLOUD": "lab"}},
		"the config over OS_CLOUD":  {at: platform.Location{Cloud: "lab"}, env: map[string]string{"OS_CLOUD": "wrong"}},
		"an application credential": {at: platform.Location{Cloud: "robot", Region: "west"}},
		"none":                      {refusal: "no OpenStack credentials"},
		"an unknown cloud":          {at: platform.Location{Cloud: "lap"}, refusal: "no cloud lap; choose one of lab, robot, untrusting, wrong"},
		"a wrong password":          {at: platform.Location{Cloud: "wrong"}, refusal: "refused the credentials for cloud wrong"},
		"an unknown CA":             {at: platform.Location{Cloud: "untrusting"}, refusal: "name its file in cacert or OS_CACERT"},
		"no region, of several":     {at: platform.Location{Cloud: "robot"}, refusal: "name one of east, west"},
		"an unknown region":         {at: platform.Location{Cloud: "lab", Region: "north"}, refusal: `no region "north"; choose one of east, west`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			_, err := f.Clusters(t.Context(), c.at)
			if c.refusal == "" {
				require.NoError(t, err)
				return
			}
			require.ErrorContains(t, err, c.refusal)
			assert.NotContains(t, err.Error(), "hunter")
		})
	}
}

func TestMetadataRecordsTheEnvironmentsCloud(t *testing.T) {
	f := newFake(t)
	t.Setenv("OS_CLOUD", "lab")
	metadata := api.Metadata{InfraID: "demo-1"}
	require.NoError(t, f.Locate(platform.Location{}, &metadata))
	assert.Equal(t, &api.OpenStackMetadata{Cloud: "lab", Region: "east", Identifier: map[string]string{"openshiftClusterID": "demo-1"}}, metadata.OpenStack)
}
