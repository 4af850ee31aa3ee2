//go:build e2e

package openstack

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/openstackrig"
)

// TestRootVolumes boots no machine: Cinder's driver keeps no data.
func TestRootVolumes(t *testing.T) {
	p := newProject(t)
	before := p.everything()
	d := p.newDir(t, 1, 1, "")
	d.Edit(harness.ConfigFile, "{type: m1.small}", "{type: m1.small, rootVolume: {size: 25, zones: ["+openstackrig.VolumeZone+"]}}")
	createUntil(t, d, provisioned, interrupt)

	volumes := p.volumes()
	require.Len(t, volumes, 4)
	for _, volume := range volumes {
		assert.Equal(t, "in-use "+openstackrig.VolumeZone, volume.Status+" "+volume.Zone, volume.Name)
	}
	d.Install("destroy", "bootstrap").OK(t)
	require.NoError(t, newDirect(t, d).deleteWorker("worker-0"))
	assert.Len(t, p.volumes(), 2)
	d.Install("destroy", "cluster").OK(t)
	assert.Equal(t, before, p.everything())
}
