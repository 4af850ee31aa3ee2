package harness

import (
	"net/netip"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// LocalRoot holds the local platform's clusters.
const LocalRoot = "/var/lib/openshift-install"

// Machine is the folder of a local machine.
type Machine string

// Machine finds a local machine by the end of its name, such as "master-0".
func (d *Dir) Machine(suffix string) Machine {
	return Machine(filepath.Join(LocalRoot, d.InfraID(), "machines", d.InfraID()+"-"+suffix))
}

// Name is the name of the machine and of its Node.
func (m Machine) Name() string { return filepath.Base(string(m)) }

func (m Machine) runc(verb string, args ...string) Result {
	return Run(exec.Command("runc", append([]string{"--root", filepath.Join(string(m), "../../runc"), verb, m.Name()}, args...)...))
}

// Exec runs a program on the machine.
func (m Machine) Exec(args ...string) Result { return m.runc("exec", args...) }

// Kill pulls the machine's plug.
func (m Machine) Kill() Result { return m.runc("kill", "KILL") }

// Host lists all that a cluster could leave on this host, with a heading for each kind.
func Host(t testing.TB) string {
	t.Helper()
	return Shell(`
		echo namespaces; for kind in net mnt pid ipc uts cgroup; do readlink /proc/[0-9]*/ns/$kind | sort -u; done
		echo mounts; cut -d ' ' -f 5 /proc/self/mountinfo
		echo links; ip -brief link | cut -d ' ' -f 1
		echo routes; ip route
		echo rules; iptables -S; iptables -t nat -S
		echo cgroups; find /sys/fs/cgroup -name 'openshift-install*' -prune 2>/dev/null | sort
		echo folders; ls ` + LocalRoot + `
		echo processes; cat /proc/[0-9]*/comm 2>/dev/null | grep -E '^(runc|systemd|cluster-agent|kube|etcd|containerd|coredns|pause|workload)' | sort
	`).OK(t)
}

// AssertNoTrace requires the host to be as it was when Host returned before.
func AssertNoTrace(t testing.TB, before string) {
	t.Helper()
	assert.Equal(t, before, Host(t))
}

// Gateway is the address that a local cluster's kubeconfig dials.
func (d *Dir) Gateway() netip.Addr {
	d.t.Helper()
	match := regexp.MustCompile(`https://([0-9.]+):6443`).FindStringSubmatch(d.Read("auth/kubeconfig"))
	require.NotNil(d.t, match)
	return netip.MustParseAddr(match[1])
}

// NodeAddress finds a Node's by the end of its name.
func (d *Dir) NodeAddress(suffix string) string {
	d.t.Helper()
	return d.Kubectl("get", "node", d.Machine(suffix).Name(), "-o", `jsonpath={.status.addresses[?(@.type=="InternalIP")].address}`).OK(d.t)
}

// NewSSHKey returns the path of a private key, and its public key.
func NewSSHKey(t testing.TB) (path, public string) {
	path = filepath.Join(t.TempDir(), "key")
	return path, Shell(`ssh-keygen -q -t ed25519 -N '' -f "$1" && cat "$1.pub"`, path).OK(t)
}

// SSH runs a command on a machine as core.
func SSH(key, address string, command ...string) Result {
	return Run(exec.Command("ssh", append([]string{
		"-F", "none", "-i", key, "-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "core@" + address,
	}, command...)...))
}
