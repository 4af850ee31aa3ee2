//go:build e2e

package libvirt

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

const apiName = "api-int.demo.cluster.test"

func assertResolves(t *testing.T, name string, lastBytes ...int) {
	t.Helper()
	var want []string
	for _, last := range lastBytes {
		want = append(want, fmt.Sprint("192.168.126.", last))
	}
	harness.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, want, resolve(t, name)) })
}

func TestProvisionResumesAndRepairs(t *testing.T) {
	before := host(t)
	d := blankDir(t, config("demo", 3, 1, small+", network: {if: demo0}", ""))
	assert.Contains(t, d.Install("create", "cluster", "--dry-run").OK(t), "create libvirt_domain.bootstrap")
	require.Equal(t, before, host(t))
	id := d.InfraID()

	// A killed OpenTofu has recorded nothing of what it made.
	createUntil(t, d, "libvirt_domain.machine", syscall.SIGKILL)
	assert.Contains(t, provision(t, d).Output, "has no KVM")
	assert.Len(t, strings.Fields(virsh("list", "--name").OK(t)), 6)
	assert.Contains(t, host(t), "\ndemo0\n")
	assertResolves(t, apiName, 2, 4, 5, 6)
	assertResolves(t, "api.demo.cluster.test", 3)
	assertResolves(t, "any.apps.demo.cluster.test", 3)
	assert.Contains(t, d.Read("auth/kubeconfig"), "https://192.168.126.3:6443")
	assert.Contains(t, virsh("vol-dumpxml", "--pool", id, id+"-worker-0.qcow2").OK(t), "os.img</path>")
	assert.Empty(t, harness.Shell(`find "$1" -type f -perm /077`, filepath.Join(images, id)).OK(t))
	assert.NotContains(t, provision(t, d).Output, "resources: libvirt", "nothing is left to do")
	whole, running := host(t), virsh("domid", id+"-master-2").OK(t)

	virsh("destroy", id+"-master-0").OK(t)
	virsh("destroy", id+"-worker-0").OK(t)
	virsh("undefine", id+"-worker-0").OK(t)
	require.NoError(t, os.Remove(filepath.Join(images, id, id+"-worker-0.qcow2")))
	virsh("net-update", id, "delete", "dns-host", `<host ip="192.168.126.4"/>`, "--live", "--config").OK(t)
	// This is what a cut upload leaves.
	cut := filepath.Join(images, id, id+"-worker-0.ign")
	harness.Shell(`: >"$1"; : >"$1.unfinished"`, cut).OK(t)
	// The pool has the image, so its source is not needed again.
	require.NoError(t, os.Remove(d.Join("blank.img")))
	provision(t, d)
	assert.Equal(t, whole, host(t))
	assert.Contains(t, harness.Shell(`cat "$1"`, cut).OK(t), "/etc/hostname")
	assert.Equal(t, running, virsh("domid", id+"-master-2").OK(t), "a sound machine keeps running")
	assertResolves(t, apiName, 2, 4, 5, 6)

	d.Install("destroy", "bootstrap").OK(t)
	assertResolves(t, apiName, 4, 5, 6)

	// As after a reboot of the host.
	harness.Shell(`for domain in $(virsh --connect qemu:///system list --name); do virsh --connect qemu:///system destroy "$domain"; done`).OK(t)
	virsh("net-destroy", id).OK(t)
	virsh("pool-destroy", id).OK(t)
	createUntil(t, d, "Waiting up to", os.Interrupt)
	assert.Len(t, strings.Fields(virsh("list", "--name").OK(t)), 5)
	assert.NotContains(t, host(t), "bootstrap")
	assertResolves(t, apiName, 4, 5, 6)

	d.Install("destroy", "cluster").OK(t)
	assert.Equal(t, before, host(t))
}

func TestDestroyTakesOnlyItsOwn(t *testing.T) {
	const tcp = "qemu+tcp://127.0.0.1/system"
	other := blankDir(t, config("demo-2", 1, 0, small+", URI: '"+tcp+"'", "networking: {machineNetwork: [{cidr: 192.168.127.0/24}]}"))
	provision(t, other)
	d := blankDir(t, config("demo", 1, 2, small, ""))
	d.Install("create", "ignition-configs").OK(t)
	id := d.InfraID()
	addDecoys(t, id)
	before := host(t)
	provision(t, d)

	listed := d.Install("list", "clusters", "--platform", "libvirt", "--uri", tcp).OK(t)
	assert.Regexp(t, `^INFRA ID +AGE\n(demo-\S+ +\d+[sm]\S*\n){2}$`, listed)
	assert.Contains(t, listed, id)

	virsh("destroy", id+"-master-0").OK(t)
	virsh("destroy", id+"-worker-0").OK(t)
	virsh("undefine", id+"-worker-0").OK(t)
	virsh("destroy", id+"-worker-1").OK(t)
	virsh("snapshot-create-as", id+"-worker-1").OK(t)
	virsh("pool-destroy", id).OK(t)
	damaged := host(t)
	assert.Contains(t, d.Install("destroy", "cluster", "--dry-run").OK(t), "domain "+id+"-master-0")
	assert.Equal(t, damaged, host(t))

	// Without the directory's state.
	elsewhere := harness.NewDir(t, "")
	elsewhere.Install("destroy", "cluster", "--infra-id", id, "--platform", "libvirt").OK(t)
	assert.Equal(t, before, host(t))

	// Even the very name is no mark.
	elsewhere.Install("destroy", "cluster", "--infra-id", id+"-2", "--platform", "libvirt").OK(t)
	assert.Equal(t, before, host(t))
}

func TestChecksComeFirst(t *testing.T) {
	startDaemon().OK(t)
	define(t, "net-define", `<network><name>theirs</name><bridge name="theirs0"/><ip address="192.168.130.1" netmask="255.255.255.0"/></network>`)
	defer virsh("net-undefine", "theirs")
	before := host(t)

	for name, c := range map[string]struct{ platform, more, env, want string }{
		"no daemon":        {platform: "URI: 'qemu+tcp://127.0.0.1:1/system'", want: "check that the daemon runs"},
		"libvirt's range":  {more: "networking: {machineNetwork: [{cidr: 192.168.128.0/20}]}", want: "192.168.130.0/24 of libvirt's network theirs"},
		"the host's range": {more: "networking: {machineNetwork: [{cidr: 198.51.100.0/24}]}", want: "this host's interface lo"},
		"bridge":           {platform: "network: {if: theirs0}", want: "has taken the name theirs0"},
		"memory":           {platform: "defaultMachinePlatform: {memoryMiB: 99999999}", want: "too little memory"},
		"image":            {env: "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE=missing.img", want: "missing.img: no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			d := blankDir(t, config("demo", 1, 1, c.platform, c.more))
			if c.env != "" {
				d.Env = append(d.Env, c.env)
			}
			result := d.Install("create", "cluster")
			assert.Equal(t, 4, result.Code)
			assert.Contains(t, result.Output, c.want)
			assert.Equal(t, before, host(t))
		})
	}
	t.Run("disk", func(t *testing.T) {
		harness.Shell(`mkdir -p "$1"; mount -t tmpfs -o size=1g tmpfs "$1"`, images).OK(t)
		defer harness.Shell(`umount "$1"`, images)
		assert.Contains(t, blankDir(t, config("demo", 1, 1, small, "")).Install("create", "cluster").Output, "too little disk")
	})
	t.Run("a name that is taken, even without the checks", func(t *testing.T) {
		d := blankDir(t, config("demo", 1, 0, small, ""))
		d.Install("create", "ignition-configs").OK(t)
		master := d.InfraID() + "-master-0"
		define(t, "define", `<domain type="qemu"><name>`+master+`</name><memory>65536</memory><os><type>hvm</type></os></domain>`)
		defer virsh("undefine", master)
		for _, skip := range []string{"", "1"} {
			d.Env = append(d.Env, "OPENSHIFT_INSTALL_SKIP_PREFLIGHT_VALIDATIONS="+skip)
			assert.Contains(t, d.Install("create", "cluster").Output, master+" that is not this cluster's")
		}
		d.Install("destroy", "cluster").OK(t)
		assert.Contains(t, virsh("domstate", master).OK(t), "shut off")
	})
}

func TestImageOverride(t *testing.T) {
	d := blankDir(t, config("demo", 1, 0, small, ""))
	harness.Shell(`cd "$1"; qemu-img create -q -f qcow2 -o preallocation=metadata disk 1G; gzip -1 disk`, d.Path).OK(t)
	d.Env = append(d.Env, "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE=disk.gz")
	// This is the largest of the installer, OpenTofu and the provider.
	peak := provision(t, d).State.SysUsage().(*syscall.Rusage).Maxrss >> 10
	t.Logf("With an image of 1 GiB, the peak was %d MiB", peak)
	assert.Less(t, peak, int64(200))
	assert.Regexp(t, `(?s)<backingStore>.*<format type='qcow2'/>`, virsh("vol-dumpxml", "--pool", d.InfraID(), d.InfraID()+"-master-0.qcow2").OK(t))
	d.Install("destroy", "cluster").OK(t)

	harness.Shell(`cd "$1"; qemu-img create -q -f qcow2 large 10G`, d.Path).OK(t)
	d.Env = append(d.Env, "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE=large")
	assert.Contains(t, d.Install("create", "cluster").Output, "raise diskGiB")
}
