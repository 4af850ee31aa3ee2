package harness

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Node is the machine's Node, as kubectl takes it.
func (m Machine) Node() string { return "node/" + m.Name() }

// pid is that of the machine's systemd on this host, or zero while it is off.
func (m Machine) pid() int {
	var state struct{ PID int }
	if json.Unmarshal([]byte(m.runc("state").Output), &state) != nil {
		return 0
	}
	return state.PID
}

// PowerOff kills the machine and waits until it has stopped. A running installer may have started it again by then.
func (m Machine) PowerOff(t testing.TB) {
	t.Helper()
	running := m.pid()
	require.NotZero(t, running)
	m.Kill().OK(t)
	Eventually(t, func(t *assert.CollectT) { assert.NotEqual(t, running, m.pid()) })
}

// Starts tells when each unit that matches a pattern last started, so any restart changes it.
func (m Machine) Starts(t testing.TB, patterns ...string) string {
	t.Helper()
	shown := m.Exec(append([]string{"systemctl", "show", "--property", "Id,ExecMainStartTimestampMonotonic", "--state", "running"}, patterns...)...).OK(t)
	units := strings.Split(strings.TrimSpace(shown), "\n\n")
	require.Contains(t, shown, "Id=")
	slices.Sort(units)
	return strings.Join(units, "\n")
}

// CallFromConfigPort checks that a pod of the workload can answer a caller whose own port is that of the config server.
func (m Machine) CallFromConfigPort(t testing.TB, podAddress string) {
	t.Helper()
	m.Exec("curl", "-fsS", "--max-time", "10", "--local-port", "22623", "http://"+podAddress+":8080").OK(t)
}

// AgentDigest is the SHA-256 of the cluster-agent that runs on the machine.
func (m Machine) AgentDigest(t testing.TB) string {
	t.Helper()
	return strings.Fields(m.Exec("sh", "-ec", `sha256sum "/proc/$(systemctl show --property MainPID --value cluster-agent)/exe"`).OK(t))[0]
}

// Setup lists a machine's settings and programs with their modes, owners and digests, and its units. It leaves
// out the digests of the files that say which machine this is, and of Ignition's records of its first boot,
// so two workers of one revision give the same lines.
func (m Machine) Setup(t require.TestingT) []string {
	return strings.Split(m.Exec("sh", "-ec", `
		roots=$(ls -d /etc /opt/cluster/bin /opt/cni /home/core /var/lib/kubelet/config.json 2>/dev/null || true)
		find $roots ! -type d -printf '%p %M %u:%g %l\n' | sort
		find $roots -type f ! -name 'ssh_host_*' ! -name machine-id ! -name hostname ! -name hosts ! -name node.env \
			! -name .ignition-result.json ! -name 20-ignition.preset ! -path '/etc/cni/net.d/*' ! -path '/etc/systemd/network/*' -exec sha256sum {} + | sort -k 2
		systemctl list-unit-files --no-legend --type service,socket,timer | tr -s ' ' | cut -d ' ' -f 1,2
		systemctl list-units --no-legend --plain --state running,failed 'kube*' 'containerd*' cluster-agent.service | tr -s ' '
	`).OK(t), "\n")
}

// AssertSameSetup shows only the lines that differ.
func AssertSameSetup(t testing.TB, want, got []string) {
	t.Helper()
	only := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	assert.Empty(t, only(want, got), "missing")
	assert.Empty(t, only(got, want), "extra")
}

// Lose deletes a local machine's disk behind the installer's back.
func (m Machine) Lose(t testing.TB) {
	t.Helper()
	m.PowerOff(t)
	Shell(`rm -rf "$1/upper"`, string(m)).OK(t)
}

// ID differs for each machine that has had the name.
func (m Machine) ID(t testing.TB) string {
	t.Helper()
	return m.Exec("cat", "/etc/machine-id").OK(t)
}
