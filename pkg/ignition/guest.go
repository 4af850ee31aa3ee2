package ignition

import (
	"bytes"
	"compress/gzip"
	"errors"

	"github.com/installer/installer/pkg/api"

	"github.com/coreos/ignition/v2/config/v3_3/types"
)

// ReleaseDiskSerial is the serial number of the virtio disk that holds the release, as in data/systemd/release-disk.conf.
const ReleaseDiskSerial = "release"

// Guest is a virtual machine that is handed its whole config, and learns its name from nothing else.
type Guest struct {
	Hostname string
	// Role is the content of <pool>.ign, which wins where the two differ.
	Role        []byte
	ReleaseDisk bool
	// Attributes is the content of api.AttributesFile, if there is one.
	Attributes string
	// Delivery is set on a bootstrap machine that gets its files and the release over SSH.
	Delivery *Login
}

// Render returns the guest's config.
func (g Guest) Render() ([]byte, error) {
	// The time that a guest takes to read its config from QEMU grows with the square of its size.
	var role bytes.Buffer
	zip := gzip.NewWriter(&role)
	_, err := zip.Write(g.Role)

	b := &builder{config: emptyConfig(), err: errors.Join(err, zip.Close())}
	b.config.Ignition.Config.Merge = []types.Resource{{Source: dataURL(role.Bytes()), Compression: new("gzip")}}
	b.file("/etc/hostname", public, []byte(g.Hostname+"\n"))
	if g.Attributes != "" {
		b.file(api.AttributesFile, public, []byte(g.Attributes))
	}
	if g.ReleaseDisk {
		b.unit(types.Unit{
			Name:    "cluster-agent-fetch.service",
			Dropins: []types.Dropin{{Name: "50-release-disk.conf", Contents: new(string(b.render("systemd/release-disk.conf")))}},
		})
	}
	if g.Delivery != nil {
		awaitDelivery(b, *g.Delivery)
	}
	return b.encode()
}
