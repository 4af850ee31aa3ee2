package openstack

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStraysGoOnlyWhileNothingCanHaveRun(t *testing.T) {
	const tags = `"tags": ["openshiftClusterID=demo-1"]`
	for name, c := range map[string]struct {
		noState, bootstrapExists, bootstrapGone bool
	}{
		"before the bootstrap machine": {},
		"in a directory without state": {noState: true},
		"beside the bootstrap machine": {bootstrapExists: true},
		"after the bootstrap machine":  {bootstrapGone: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			f.items["/neutron/v2.0/ports"] = []string{`{"id": "id-1", ` + tags + `}`, `{"id": "id-2", ` + tags + `}`, `{"id": "id-3"}`}
			if !c.noState {
				write(t, "terraform.tfstate", `{"id": "id-1"}`)
			}
			if c.bootstrapExists {
				f.items["/nova/v2.1/servers"] = []string{`{"id": "id-4", "name": "demo-1-bootstrap", "tags": ["openshiftClusterID=demo-1", "openshiftRole=bootstrap"]}`}
			}
			cluster := f.cluster(t, config)
			cluster.BootstrapGone = c.bootstrapGone
			l, err := f.layOut(t.Context(), cluster)
			require.NoError(t, err)

			err = l.clearStrays(t.Context(), f.log)
			if c.noState || c.bootstrapExists || c.bootstrapGone {
				assert.ErrorContains(t, err, "port id-2; put back the state")
				assert.Empty(t, f.changes)
			} else {
				require.NoError(t, err)
				assert.Equal(t, []string{"id-2"}, f.changes)
			}
		})
	}
}
