package netboot

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOverride(t *testing.T) {
	for override, want := range map[string]System{
		"https://h/c/flatcar_production_pxe.vmlinuz?sha256=ab&key=k": {flatcar, "https://h/c/flatcar_production_pxe.vmlinuz?sha256=ab&key=k",
			"https://h/c/flatcar_production_pxe_image.cpio.gz?key=k", "https://h/c/flatcar_production_image.bin.bz2?key=k"},
		"my os/fedora-coreos-42.1-live-kernel.x86_64": {fedoraCoreOS, "my os/fedora-coreos-42.1-live-kernel.x86_64",
			"my os/fedora-coreos-42.1-live-initramfs.x86_64.img", "my os/fedora-coreos-42.1-live-rootfs.x86_64.img"},
		"/f-live-kernel-x86_64,http://h/i?sha256=ab,r": {fedoraCoreOS, "/f-live-kernel-x86_64", "http://h/i?sha256=ab", "r"},
		"vmlinuz": {nodeImage, "vmlinuz", "initramfs.img", "disk.raw.zst"},
	} {
		got, err := parseOverride(override)
		require.NoError(t, err, override)
		assert.Equal(t, want, got)
	}
	_, err := parseOverride("https://h/flatcar_production_qemu_image.img?signature=hunter2")
	assert.Equal(t, errOverride, err)
}

func TestKernelArguments(t *testing.T) {
	v := visit{url: "http://h/m"}
	assert.Equal(t, `#!ipxe
kernel http://h/m/files/kernel initrd=initramfs flatcar.first_boot=1 ignition.config.url=http://h/m/installer console=tty0 console=ttyS0,115200
initrd http://h/m/files/initramfs
boot
`, string(v.bootScript(flatcar)))
	assert.Contains(t, string(v.bootScript(fedoraCoreOS)),
		" ignition.firstboot ignition.platform.id=metal ignition.config.url=http://h/m/installer coreos.live.rootfs_url=http://h/m/files/image ")
}

// unpack writes the files of a config, which Ignition must accept, beneath root.
func unpack(t *testing.T, text []byte, root string) (merged []string) {
	config, report, err := v3_3.Parse(text)
	require.NoError(t, err)
	require.Empty(t, report.Entries)
	for _, file := range config.Storage.Files {
		content, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(*file.Contents.Source, "data:;base64,"))
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(filepath.Dir(root+file.Path), 0o700))
		require.NoError(t, os.WriteFile(root+file.Path, content, 0o600))
	}
	for _, source := range config.Ignition.Config.Merge {
		merged = append(merged, *source.Source)
	}
	return merged
}

// TestLiveInstallers runs the served scripts with real curl against the server. The systems'
// own installers, and a disk, are not to be had here: stand-ins take down their arguments.
func TestLiveInstallers(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not on PATH")
	}
	for _, c := range []struct {
		kind                   kind
		program, code, command string
		hint                   string
	}{
		{flatcar, "flatcar-install", "0", "-d|DISK|-f|ROOT/image.bin.bz2|-i|ROOT/etc/netboot/config.ign|", "has written its disk"},
		{fedoraCoreOS, "coreos-installer", "0", "install|--offline|--ignition-file|ROOT/etc/netboot/config.ign|LINK|", "has written its disk"},
		{fedoraCoreOS, "coreos-installer", "1", "", "failed to install: @it says so"},
	} {
		t.Run(c.program+" exits "+c.code, func(t *testing.T) {
			root := t.TempDir()
			disk := filepath.Join(root, "a $(disk's) name")
			for name, text := range map[string]string{
				filepath.Base(disk): "",
				"lsblk":             "#!/bin/sh\necho disk",
				c.program:           "#!/bin/sh\nprintf '%s|' \"$@\" >\"$0.args\"; echo @it says so; exit " + c.code,
			} {
				require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o700))
			}
			// The disk is named by a link, as those in /dev/disk/by-path are.
			link := disk + " link"
			require.NoError(t, os.Symlink(disk, link))
			r := newRig(t, c.kind, link)
			_, installer := r.ask("GET", hostPath+"/installer", "")
			unpack(t, []byte(installer), root)
			install := func() error {
				cmd := exec.Command("sh", root+scriptFolder+"/install.sh")
				cmd.Env = append(os.Environ(), "PATH="+root+":"+os.Getenv("PATH"), "TMPDIR="+root, "FIRMWARE="+root)
				return cmd.Run()
			}

			err := install()
			assert.Contains(t, Hint(r.dir, r.host), c.hint)
			if c.code != "0" {
				assert.Error(t, err)
				return
			}
			require.NoError(t, err)
			args := filepath.Join(root, c.program+".args")
			assert.Equal(t, strings.NewReplacer("DISK", disk, "LINK", link, "ROOT", root).Replace(c.command), read(t, args))

			require.NoError(t, os.Remove(args))
			assert.Error(t, install())
			assert.NoFileExists(t, args, "a disk is written once")

			onDisk := t.TempDir()
			assert.Equal(t, []string{r.url + hostPath + "/config.ign"}, unpack(t, []byte(read(t, root+scriptFolder+"/config.ign")), onDisk))
			assert.Equal(t, "gpu-0\n", read(t, onDisk+"/etc/hostname"))
		})
	}
}

func TestFlatcarGetsABootEntryUnderUEFI(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"efi": "", "curl": "#!/bin/sh\n", "order": "BootOrder: 0001,0002\n",
		"flatcar-install": `#!/bin/sh` + "\n" + `[ "$1" != -u ] || echo 'BootOrder: 0007,0001,0002' >order`,
		"efibootmgr":      `#!/bin/sh` + "\n" + `[ $# = 0 ] || echo "BootOrder: $3" >order; cat order`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o700))
	}
	write := exec.Command("sh", "-c", string(embedded(flatcar.writer)))
	write.Dir, write.Env = root, []string{"PATH=" + root + ":" + os.Getenv("PATH"), "FIRMWARE=" + root, "HOST_URL=", "DISK=efi", "CONFIG="}
	require.NoError(t, write.Run())
	assert.Equal(t, "BootOrder: 0001,0002,0007\n", read(t, root+"/order"))
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
