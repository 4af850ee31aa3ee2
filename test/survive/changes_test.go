//go:build e2e

package survive

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// writeVersion makes the directory ask for version n of a change that touches every node, a manifest and a label.
func writeVersion(d *harness.Dir, masters, n int) {
	d.Write(configFile, strings.NewReplacer(
		"controlPlane: {", "controlPlane: {snippets: [version.yaml], ",
		"name: worker,", fmt.Sprintf("name: worker, snippets: [version.yaml], labels: {version: v%d}, kubelet: {maxPods: %d},", n, 100+n),
	).Replace(harness.LocalConfig("changes", masters, 2))+fmt.Sprintf("kubernetes: {apiServer: {extraArgs: {event-ttl: %dm}}}\n", 60+n))
	d.Write("version.yaml", fmt.Sprintf(`{ignition: {version: 3.3.0}, storage: {files: [{path: /etc/version-%d, contents: {source: "data:,x"}}]}}`, n))
	d.Write("manifests/version.yaml", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: version-%d, labels: {soak: 'yes'}}}", n))
}

// requireVersion checks that the cluster has version n, and nothing of any other.
func requireVersion(t *testing.T, d *harness.Dir, nodes []string, n int) {
	t.Helper()
	require.Equal(t, nodes, d.Nodes())
	for _, name := range nodes {
		m := d.Machine(name)
		require.Equal(t, fmt.Sprintf("/etc/version-%d\n", n), m.Exec("sh", "-c", "ls /etc/version-*").OK(t), name)
		if strings.HasPrefix(name, "master") {
			flags := m.Exec("sh", "-c", `cat "/proc/$(systemctl show --property MainPID --value kube-apiserver)/cmdline"`).OK(t)
			require.Contains(t, flags, fmt.Sprintf("--event-ttl=%dm", 60+n), name)
			continue
		}
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.Equal(t, fmt.Sprintf("v%d %d", n, 100+n), d.Get(t, m.Node(), "{.metadata.labels.version} {.status.capacity.pods}{.spec.unschedulable}"))
		})
	}
	require.Equal(t, fmt.Sprint("version-", n), d.Get(t, "configmaps", "{.items[*].metadata.name}", "-l", "soak"))
	require.NotContains(t, d.Apply(), "Plan:")
	d.Install("status", "--check").OK(t)
}

// TestSoakFaultsDuringChanges kills the installer, or cuts a node's power, at a random moment of a change.
// The next run then finishes that change, goes back to the one before, or goes on to another.
func TestSoakFaultsDuringChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 2))
	masters := rounds(1, 3)
	d := harness.NewDir(t, "")
	writeVersion(d, masters, 0)
	d.Create()
	nodes := d.Nodes()
	writeVersion(d, masters, 1)
	span := timed(func() { d.Apply() })
	requireVersion(t, d, nodes, 1)

	current := 1
	for round := range rounds(2, 20) {
		next := 2 + 2*round
		writeVersion(d, masters, next)
		delay := time.Duration(random.Int64N(int64(span)))
		job := d.Start("create", "cluster", "--timeout", "6m")
		if round%2 == 0 {
			t.Logf("killing the installer after %s", delay)
			job.KillAfter(delay)
		} else {
			victim := nodes[random.IntN(len(nodes))]
			t.Logf("cutting the power of %s after %s", victim, delay)
			time.Sleep(delay)
			d.Machine(victim).PowerOff(t)
			if random.IntN(2) == 0 {
				job.Stop(syscall.SIGKILL)
			} else {
				// The run may fail for the lost node. The next one must not.
				t.Logf("the run ended with exit code %d", job.Wait().Code)
			}
		}
		current = []int{next, current, next + 1}[random.IntN(3)]
		t.Logf("version %d was cut short; going to version %d", next, current)
		writeVersion(d, masters, current)
		d.Apply()
		requireVersion(t, d, nodes, current)
	}
}
