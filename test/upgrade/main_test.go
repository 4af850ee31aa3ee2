//go:build e2e

// Package upgrade takes real clusters through upgrades, rollbacks and reboots while clients use them.
package upgrade

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/test/internal/harness"
)

const timeout = "6m"

func TestMain(m *testing.M) { harness.Main(m) }

// cluster is a directory, and the clients of its cluster.
type cluster struct {
	*harness.Dir
	clients *harness.Clients
}

func start(t *testing.T, d *harness.Dir) cluster {
	d.Create()
	d.Install("load", "image", harness.WorkloadArchive(t)).OK(t)
	clients, _ := d.StartClients()
	return cluster{d, clients}
}

func config(masters, workers int, minor string) string {
	return harness.LocalConfig("upgrade", masters, workers) + "kubernetes: {version: " + minor + "}\n"
}

// step ends the test if it fails, since each needs those before it. No request may fail meanwhile.
func (c cluster) step(t *testing.T, name string, test func(*testing.T, *harness.Dir)) {
	assert.Empty(t, c.disturbingStep(t, name, test).Failures, name)
}

// disturbingStep is a step in which requests may fail. No write and no event may be lost.
func (c cluster) disturbingStep(t *testing.T, name string, test func(*testing.T, *harness.Dir)) harness.Counts {
	c.clients.Take()
	require.True(t, t.Run(name, func(t *testing.T) { test(t, c.In(t)) }))
	counts := c.clients.Take()
	t.Logf("%s: %s %s", name, counts, counts.Failures)
	assert.Positive(t, min(counts.Writes, counts.Events, counts.Calls), name)
	assert.NotRegexp(t, "Conflict|lost the event", strings.Join(counts.Failures, "\n"), name)
	return counts
}

func setMinor(d *harness.Dir, minor string) {
	d.Write(harness.ConfigFile, regexp.MustCompile(`version: v?[\d.]+`).ReplaceAllString(d.Read(harness.ConfigFile), "version: "+minor))
}

func run(t *testing.T, d *harness.Dir, args ...string) string {
	t.Helper()
	output := d.Install(append(args, "--timeout", timeout)...).OK(t)
	t.Log(output)
	return output
}

func refused(t *testing.T, d *harness.Dir, message string, args ...string) {
	t.Helper()
	result := d.Install(append(args, "--timeout", timeout)...)
	require.NotZero(t, result.Code, result.Output)
	require.Regexp(t, message, result.Output)
}

func patchOf(t *testing.T, minor string) string {
	pinned, err := lock.Embedded().Minor(minor)
	require.NoError(t, err)
	return pinned.Kubernetes()
}

// running asks a unit's own process for its version.
func running(t require.TestingT, m harness.Machine, unit string) string {
	output := m.Exec("sh", "-c", `"/proc/$(systemctl show --property MainPID --value "$1")/exe" --version`, "sh", unit).OK(t)
	return strings.TrimSpace(strings.TrimPrefix(output, "Kubernetes v"))
}

// assertVersions checks what runs on every node, and that the cluster is at rest.
func assertVersions(t *testing.T, d *harness.Dir, controlPlane, kubelets string) {
	t.Helper()
	for _, name := range d.Nodes() {
		m := d.Machine(name)
		for _, unit := range []string{"kubelet", "kube-proxy"} {
			assert.Equal(t, patchOf(t, kubelets), running(t, m, unit), "%s of %s", unit, name)
		}
		if strings.HasPrefix(name, "master") {
			for _, unit := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
				assert.Equal(t, patchOf(t, controlPlane), running(t, m, unit), "%s of %s", unit, name)
			}
		}
	}
	assert.Empty(t, d.Get(t, "nodes", "{.items[*].spec.unschedulable}"))
	assert.Contains(t, d.Kubectl("version").OK(t), "Client Version: v"+patchOf(t, controlPlane))
	assert.Equal(t, patchOf(t, controlPlane)+" Completed False", d.Get(t, "clusterversion/version",
		`{.status.desired.version} {.status.history[0].state} {.status.conditions[?(@.type=="Progressing")].status}`))
	d.Install("status", "--check").OK(t)
}
