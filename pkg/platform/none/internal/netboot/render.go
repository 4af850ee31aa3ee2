package netboot

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/cavaliergopher/cpio"
	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/kballard/go-shellquote"

	data "github.com/installer/installer/data/none"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

const (
	scriptFolder    = "/etc/netboot"
	unitFolder      = "/etc/systemd/system"
	installUnit     = "install-to-disk.service"
	initramfsTarget = "initramfs.target"
)

// visit is a host as it reaches the server.
type visit struct {
	installconfig.Host
	// url is the host's folder on the server. It has no character that iPXE or the kernel would read as syntax.
	url string
}

// bootScript has iPXE start the system's installer. UEFI finds an initramfs only by its name on the command line.
func (v visit) bootScript(k kind) []byte {
	names, second := "initrd=initramfs", ""
	if !k.ignition {
		names, second = names+" initrd=installer", fmt.Sprintf("initrd %s/installer\n", v.url)
	}
	return fmt.Appendf(nil, "#!ipxe\nkernel %[1]s/files/kernel %[2]s %[3]s\ninitrd %[1]s/files/initramfs\n%[4]sboot\n",
		v.url, names, strings.ReplaceAll(k.args, "{host}", v.url), second)
}

// installer is what makes a live system write its disk. It holds no secret.
func (v visit) installer(k kind) ([]byte, error) {
	config, err := v.firstBoot()
	if err != nil {
		return nil, err
	}
	files := append(v.reporter(),
		api.File{Path: scriptFolder + "/install.sh", Data: embedded("install.sh")},
		api.File{Path: scriptFolder + "/write-disk.sh", Data: embedded(k.writer)},
		api.File{Path: scriptFolder + "/config.ign", Data: config},
	)
	if k.ignition {
		return json.Marshal(ignitionConfig(files, installUnit))
	}
	for _, unit := range []string{installUnit, initramfsTarget} {
		files = append(files, api.File{Path: path.Join(unitFolder, unit), Data: embedded(unit)})
	}
	return initramfs(files)
}

// firstBoot is the config that goes on the disk. It only points at the role's: that one is
// a secret, and may be larger than the partition in which a system keeps its config.
func (v visit) firstBoot() ([]byte, error) {
	config := ignitionConfig(append(v.reporter(), api.File{Path: "/etc/hostname", Data: []byte(v.Name + "\n")}), "report-install.service")
	config.Ignition.Config.Merge = []types.Resource{{Source: new(v.url + "/config.ign")}}
	return json.Marshal(config)
}

func (v visit) reporter() []api.File {
	settings := fmt.Appendf(nil, "HOST_URL=%s\nDISK=%s\n", shellquote.Join(v.url), shellquote.Join(v.InstallDisk))
	return []api.File{{Path: scriptFolder + "/settings", Data: settings}, {Path: scriptFolder + "/report.sh", Data: embedded("report.sh")}}
}

func ignitionConfig(files []api.File, unit string) types.Config {
	config := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	for _, file := range files {
		source := "data:;base64," + base64.StdEncoding.EncodeToString(file.Data)
		config.Storage.Files = append(config.Storage.Files, types.File{
			Node:          types.Node{Path: file.Path, Overwrite: new(true)},
			FileEmbedded1: types.FileEmbedded1{Mode: new(0o644), Contents: types.Resource{Source: &source}},
		})
	}
	config.Systemd.Units = []types.Unit{{Name: unit, Enabled: new(true), Contents: new(string(embedded(unit)))}}
	return config
}

// initramfs is compressed because the kernel then finds it at any offset behind the first.
func initramfs(files []api.File) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := cpio.NewWriter(compressed)
	var err error
	for _, folder := range []string{scriptFolder, unitFolder} {
		err = errors.Join(err, archive.WriteHeader(&cpio.Header{Name: folder[1:], Mode: cpio.TypeDir | 0o755}))
	}
	for _, file := range files {
		headerErr := archive.WriteHeader(&cpio.Header{Name: file.Path[1:], Mode: cpio.TypeReg | 0o644, Size: int64(len(file.Data))})
		_, writeErr := archive.Write(file.Data)
		err = errors.Join(err, headerErr, writeErr)
	}
	err = errors.Join(err, archive.Close(), compressed.Close())
	return out.Bytes(), err
}

func embedded(name string) []byte {
	content, err := fs.ReadFile(data.FS, "boot/"+name)
	if err != nil {
		panic(err) // the names are constants
	}
	return content
}
