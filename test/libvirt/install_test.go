//go:build e2e

package libvirt

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// machine is a guest that the test can log in to.
type machine struct{ key, address string }

// command waits long to connect: the first login makes the host's RSA key, which is slow under emulation.
func (m machine) command(script string) *exec.Cmd {
	return exec.Command("ssh", "-F", "none", "-i", m.key, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
		"-o", "LogLevel=error", "-o", "BatchMode=yes", "-o", "ConnectTimeout=600", "core@"+m.address, script)
}

func (m machine) run(script string) harness.Result { return harness.Run(m.command(script)) }

// eventually leaves time for emulation. The limit is for hangs.
func eventually(t *testing.T, check func(t *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 15*time.Minute, 5*time.Second)
}

// TestInstall has one node, a master that runs pods, since every emulated guest costs minutes.
func TestInstall(t *testing.T) {
	startDaemon().OK(t)
	key := filepath.Join(t.TempDir(), "key")
	public := harness.Shell(`ssh-keygen -q -t ed25519 -N '' -C test -f "$1"; cat "$1.pub"`, key).OK(t)
	master := machine{key, "192.168.126.4"}
	archive, err := os.Open(harness.WorkloadArchive(t))
	require.NoError(t, err)
	defer archive.Close()

	d := harness.NewDir(t, config("demo", 1, 0, "firmware: uefi, defaultMachinePlatform: {memoryMiB: 3072}", "sshKey: "+public))
	d.Install("create", "ignition-configs").OK(t)
	id := d.InfraID()
	addDecoys(t, id)
	before := host(t)
	t.Cleanup(func() {
		if t.Failed() {
			for _, m := range []machine{{key, "192.168.126.2"}, master} {
				t.Logf("%s:\n%s", m.address, m.run("systemctl --failed; sudo journalctl --unit 'cluster-agent*' --lines 25").Output)
			}
		}
	})

	created := d.Install("create", "cluster", "--timeout", "35m")
	require.Contains(t, created.OK(t), "Install complete!")
	t.Logf("%s\nThe peak memory was %d MiB", created.Output, created.State.SysUsage().(*syscall.Rusage).Maxrss>>10)
	assert.NotContains(t, strings.ReplaceAll(host(t), id+"-2/"+id+"-bootstrap", "decoy"), "bootstrap")
	assertResolves(t, apiName, 4)
	assert.Equal(t, "node/"+id+"-master-0\n", d.Kubectl("get", "nodes", "-o", "name").OK(t))

	load := master.command("sudo ctr --namespace k8s.io images import -")
	load.Stdin = archive
	harness.Run(load).OK(t)
	d.StartPod("web", "")
	podReachesService := func(t *assert.CollectT) { d.GetFrom("web", "http://web.default.svc.cluster.local").OK(t) }
	eventually(t, podReachesService)
	assert.Regexp(t, `^0::/kubepods.slice/.*\.scope\n$`,
		master.run(`cat "$(dirname "$(grep -lx workload /proc/[0-9]*/comm | head -n 1)")/cgroup"`).OK(t), "cgroup v2, by the systemd driver")
	assert.Contains(t, master.run("test -d /sys/firmware/efi && df --block-size=1G --output=size /").OK(t), " 20\n", "the file system fills the disk")
	outlivesPods(t, d, master)

	cpus := func(t require.TestingT) string { return d.Get(t, "nodes", "{.items[0].status.allocatable.cpu}") }
	assert.Regexp(t, `^\d+m$`, cpus(t))
	d.Edit("install-config.yaml", "controlPlane: {replicas: 1}",
		"operatingSystem: {reserveResources: false}\ncontrolPlane: {replicas: 1, labels: {example.com/tier: web}, kubelet: {maxPods: 77}}")
	assert.Contains(t, d.Install("create", "cluster", "--timeout", "15m").OK(t), "Plan: ")
	eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "77", d.Kubectl("get", "nodes", "--selector", "example.com/tier=web", "-o", "jsonpath={.items[*].status.capacity.pods}").OK(t))
		assert.Regexp(t, `^\d+$`, cpus(t), "nothing is reserved")
	})

	bootID := func(t require.TestingT) string {
		return d.Kubectl("--request-timeout=20s", "get", "node", id+"-master-0", "-o", "jsonpath={.status.nodeInfo.bootID}").OK(t)
	}
	first := bootID(t)
	t.Log(d.Install("reboot", "nodes", id+"-master-0", "--timeout", "15m").OK(t))
	eventually(t, func(t *assert.CollectT) { assert.NotEqual(t, first, bootID(t)) })
	d.StartPod("web", "") // the drain has deleted it
	eventually(t, podReachesService)
	t.Log(d.Install("stop", "cluster").OK(t))
	t.Log(d.Install("start", "cluster", "--timeout", "15m").OK(t))
	assert.Empty(t, master.run("systemctl --failed --no-legend").OK(t))

	t.Log(d.Install("destroy", "cluster").OK(t))
	assert.Equal(t, before, host(t))
}

// outlivesPods has pods take all the memory that they can get, one of them with the highest priority.
func outlivesPods(t *testing.T, d *harness.Dir, master machine) {
	const units = "etcd kube-apiserver kube-controller-manager kube-scheduler kubelet containerd cluster-agent"
	processes := func() string {
		return master.run(`for unit in ` + units + `; do pid=$(systemctl show --value -p MainPID $unit); echo $unit $pid $(cat /proc/$pid/oom_score_adj); done`).OK(t)
	}
	before := processes()
	assert.Regexp(t, `^(\S+ \d+ -99[89]\n){7}$`, before)
	for name, class := range map[string]string{"ordinary": "", "critical": "system-node-critical"} {
		d.KubectlIn(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {fills: memory}}, spec: {priorityClassName: %q,
			restartPolicy: Never, containers: [{name: fill, image: %q, command: [/workload, fill]}]}}`, name, class, harness.WorkloadImage), "apply", "-f", "-").OK(t)
	}
	eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "Failed Failed", d.Get(t, "pods", "{.items[*].status.phase}", "--selector", "fills"))
	})
	kills := master.run("sudo journalctl --dmesg | grep -o 'oom-kill:constraint=[A-Z_]*' || true").OK(t)
	t.Log(kills, d.Kubectl("get", "pods").Output, d.Get(t, "nodes", "{.items[0].status.capacity.memory} {.items[0].status.allocatable.memory}"))
	assert.NotContains(t, kills, "CONSTRAINT_NONE", "the machine itself never ran out")
	// These two exit when they lose their lease, as they do at any busy moment under emulation.
	elected := regexp.MustCompile(`(manager|scheduler) \d+`)
	assert.Equal(t, elected.ReplaceAllString(before, "$1"), elected.ReplaceAllString(processes(), "$1"))
	d.Kubectl("delete", "pods", "--selector", "fills").OK(t)
}
