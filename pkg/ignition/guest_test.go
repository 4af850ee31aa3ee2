package ignition

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGuestCarriesItsRoleUnchanged(t *testing.T) {
	const role = `{"ignition": {"version": "3.0.0"}}`
	text, err := Guest{Hostname: "demo-bootstrap", Role: []byte(role), ReleaseDisk: true}.Render()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"/etc/hostname": "demo-bootstrap\n"}, files(t, text))

	config := parse(t, text)
	zipped := content(t, types.File{FileEmbedded1: types.FileEmbedded1{Contents: config.Ignition.Config.Merge[0]}})
	unzipped, err := gzip.NewReader(strings.NewReader(zipped))
	require.NoError(t, err)
	merged, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	assert.Equal(t, role, string(merged))
	assert.Contains(t, *config.Systemd.Units[0].Dropins[0].Contents, "/dev/disk/by-id/virtio-"+ReleaseDiskSerial+" ")
}
