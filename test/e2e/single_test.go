//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestSingleMaster(t *testing.T) {
	outside := startOutside(t)
	before := harness.Host(t)
	key, public := harness.NewSSHKey(t)
	d := harness.NewDir(t, harness.LocalConfig("solo", 1, 0)+"sshKey: "+public)
	require.NoError(t, os.Chown(d.Join("install-config.yaml"), 1234, 1234))
	d.Env = []string{"SUDO_UID=1234", "SUDO_GID=1234"}
	d.Create()

	t.Run("the directory belongs to the user of sudo", func(t *testing.T) {
		assert.Empty(t, harness.Shell(`find "$1" ! -uid 1234`, d.Path).OK(t))
	})
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	d.StartPod("web", "")
	t.Run("the master runs pods", func(t *testing.T) {
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.Contains(t, d.GetFrom("web", "http://web.default").OK(t), "web was called")
		})
	})
	t.Run("pods reach out through NAT, past a firewall that drops", func(t *testing.T) {
		assert.Contains(t, d.GetFrom("web", outside).OK(t), "was called by "+hostAddress+":")
	})
	t.Run("core logs in with the SSH key", func(t *testing.T) {
		assert.Contains(t, harness.SSH(key, d.In(t).NodeAddress("master-0"), "sudo", "id").OK(t), "uid=0(root)")
	})
	t.Run("the gateway hosts the release", func(t *testing.T) {
		harness.Shell(`curl --silent --show-error --fail "http://$1:22624/cluster-agent" | cmp - ../../bin/plain/cluster-agent`, gateway(t, d).String()).OK(t)
	})
	t.Run("the aggregation layer vouches for users", func(t *testing.T) { aggregationLayer(t, d.In(t)) })
	t.Run("a second cluster of the same name comes and goes", func(t *testing.T) {
		withFirst := harness.Shell("ls " + harness.LocalRoot + "; iptables -S; iptables -t nat -S").OK(t)
		second := harness.NewDir(t, harness.LocalConfig("solo", 1, 0))
		second.Create()
		assert.NotEqual(t, gateway(t, d), gateway(t, second))
		second.Install("destroy", "cluster").OK(t)
		assert.Equal(t, withFirst, harness.Shell("ls "+harness.LocalRoot+"; iptables -S; iptables -t nat -S").OK(t))
		assert.Contains(t, d.GetFrom("web", "http://web.default").OK(t), "web was called")
	})
	t.Run("stopped machines start again with their data", func(t *testing.T) {
		d.Machine("master-0").Kill().OK(t)
		d.Machine("gateway").Kill().OK(t)
		harness.Eventually(t, func(t *assert.CollectT) { assert.NotZero(t, d.Machine("master-0").Exec("true").Code) })
		d.Create()
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.Contains(t, d.GetFrom("web", "http://web.default").OK(t), "web was called")
		})
	})

	// metadata.json is all that destroy needs.
	lost := harness.NewDir(t, "")
	require.NoError(t, os.Remove(lost.Join("install-config.yaml")))
	lost.Write("metadata.json", fmt.Sprintf(`{"infraID": %q, "local": {}}`, d.InfraID()))
	lost.Install("destroy", "cluster").OK(t)
	harness.AssertNoTrace(t, before)
}

// hostAddress is the address of the test's host towards the outside.
const hostAddress = "198.51.100.1"

// startOutside gives the test's host a default route to one more host of the test's own, which
// knows no way to the cluster's networks. It returns the URL of a server there.
func startOutside(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "outside")
	harness.Run(exec.Command("go", "build", "-o", program, "../internal/workload")).OK(t)
	server := exec.Command(program, "serve")
	server.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		harness.Shell("ip link delete outside; iptables -P FORWARD ACCEPT").OK(t)
		assert.NoError(t, server.Process.Kill())
		assert.Error(t, server.Wait())
	})
	harness.Shell(`
		ip link add outside type veth peer name eth0 netns "$1"
		nsenter --target "$1" --net sh -ec 'ip address add 198.51.100.2/24 dev eth0; ip link set eth0 up'
		ip address add 198.51.100.1/24 dev outside
		ip link set outside up
		ip route add default via 198.51.100.2
		echo 0 >/proc/sys/net/ipv4/ip_forward
		iptables -P FORWARD DROP
	`, fmt.Sprint(server.Process.Pid)).OK(t)
	return "http://198.51.100.2:8080"
}
