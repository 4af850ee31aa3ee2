package netboot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/installconfig"
)

// recordFolder, in the install directory, has a file for each machine that has come. Without its file, a machine is installed anew.
const recordFolder = "hosts"

// stage is how far a machine is. The names are also the paths at which machines report.
type stage string

const (
	unseen     stage = ""
	booting    stage = "booting"
	installing stage = "installing"
	failed     stage = "failed"
	// From written on, a machine boots from its disk.
	written stage = "written"
	// installed means that its first boot has taken its config, which is then given out no more.
	installed stage = "installed"
)

func (s stage) onDisk() bool { return s == written || s == installed }

// allows keeps a machine whose disk is written from going back.
func (s stage) allows(next stage) bool { return !s.onDisk() || next == s || next == installed }

type record struct {
	// Name is for the reader: a host that is renamed keeps its record.
	Name  string `json:"name"`
	Stage stage  `json:"stage"`
	// Failure is that of the last try, until one succeeds.
	Failure string `json:"failure,omitempty"`
}

// id is a host's MAC address as iPXE's hexhyp writes it.
func id(host installconfig.Host) string { return strings.ReplaceAll(host.MACAddress, ":", "-") }

func recordFile(host installconfig.Host) string { return recordFolder + "/" + id(host) + ".json" }

// readRecord never takes a record that it cannot read for a missing one, which would cost a disk.
func readRecord(dir asset.Dir, host installconfig.Host) (record, error) {
	var r record
	text, err := os.ReadFile(dir.Join(recordFile(host)))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if json.Unmarshal(text, &r) == nil {
		switch r.Stage {
		case booting, installing, failed, written, installed:
			return r, nil
		}
	}
	return r, fmt.Errorf("%s is damaged; if you remove it, %s loses its disk's content at its next network boot", dir.Join(recordFile(host)), host.Name)
}

func writeRecord(dir asset.Dir, host installconfig.Host, r record) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(dir.Join(recordFile(host)), append(text, '\n'), 0o600, renameio.WithTempDir(dir.Join(recordFolder))); err != nil {
		return err
	}
	folder, err := os.Open(dir.Join(recordFolder))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close(), dir.Give(recordFile(host)))
}

// Hint says where a host is stuck. It is empty for one that is installed, or that boots some other way.
func Hint(dir asset.Dir, host installconfig.Host) string {
	if host.MACAddress == "" || !dir.Has(recordFolder) {
		return ""
	}
	switch r, err := readRecord(dir, host); {
	case err != nil:
		return ""
	case r.Failure != "":
		return "failed to install: " + r.Failure
	case r.Stage == unseen:
		return fmt.Sprintf("(%s) has not booted from the network", host.MACAddress)
	case r.Stage == booting:
		return "was told what to boot, but its installer has not reported"
	case r.Stage == installing:
		return "is writing its disk"
	case r.Stage == written:
		return "has written its disk, but has not finished its first boot from it"
	}
	return ""
}
