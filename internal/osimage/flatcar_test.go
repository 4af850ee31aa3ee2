package osimage

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheckFlatcar(t *testing.T) {
	for _, name := range []string{"https://example.com/amd64-usr/3033.3.18/flatcar_production_pxe.vmlinuz", "Flatcar 2905.2.6"} {
		assert.ErrorContains(t, CheckFlatcar(name), "use 3227.2.0 or later", name)
	}
	for _, name := range []string{"flatcar-3227.2.0", "amd64-usr/current/flatcar.img", "flatcar-2024.10.01", "fedora-coreos-41.20250105.3.0", "mine-2000.1.1"} {
		assert.NoError(t, CheckFlatcar(name), name)
	}
}
