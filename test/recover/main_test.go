//go:build e2e

// Package recover backs up real clusters, damages them, and restores them.
package recover

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// step ends the test if it fails, since each needs those before it.
func step(t *testing.T, d *harness.Dir, name string, test func(*testing.T, *harness.Dir)) {
	require.True(t, t.Run(name, func(t *testing.T) { test(t, d.In(t)) }))
}

func backUp(t *testing.T, d *harness.Dir, file string, flags ...string) string {
	t.Helper()
	return d.Install(append([]string{"create", "backup", "--file", file}, flags...)...).OK(t)
}

func restoreArgs(from string, flags ...string) []string {
	return append([]string{"restore", "cluster", "--from", from, "--yes", "--timeout", "3m"}, flags...)
}

func restore(t *testing.T, d *harness.Dir, from string, flags ...string) {
	t.Helper()
	t.Log(d.Install(restoreArgs(from, flags...)...).OK(t))
	d.Install("status", "--check").OK(t)
	assert.Equal(t, "member\n", d.Machine("master-0").Exec("ls", "/var/lib/etcd").OK(t))
}

func refused(t *testing.T, d *harness.Dir, message string, args ...string) {
	t.Helper()
	result := d.Install(args...)
	require.NotZero(t, result.Code, result.Output)
	require.Contains(t, result.Output, message)
}

// setMark writes a Secret, so reading it back also proves the key that it is stored under.
func setMark(t *testing.T, d *harness.Dir, mark string) {
	t.Helper()
	d.KubectlIn("{apiVersion: v1, kind: Secret, metadata: {name: mark, labels: {mark: "+mark+"}}}", "apply", "--server-side", "-f", "-").OK(t)
}

func mark(t *testing.T, d *harness.Dir) string {
	return d.Get(t, "secret/mark", "{.metadata.labels.mark}")
}

// killAt runs the installer, and kills it as soon as it has logged a text.
func killAt(t *testing.T, d *harness.Dir, text string, args ...string) {
	t.Helper()
	const log = ".openshift_install.log"
	before := len(d.Read(log))
	job := d.Start(args...)
	for start := time.Now(); !strings.Contains(d.Read(log)[before:], text) && time.Since(start) < 2*time.Minute; {
		time.Sleep(10 * time.Millisecond)
	}
	result := job.Stop(syscall.SIGKILL)
	require.Equal(t, -1, result.Code, result.Output)
	require.Contains(t, result.Output, text)
}

func altered(t *testing.T, file string, alter func([]byte) []byte) string {
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	name := filepath.Join(t.TempDir(), "altered")
	require.NoError(t, os.WriteFile(name, alter(content), 0o600))
	return name
}

func setAgentVariable(t *testing.T, m harness.Machine, setting string) {
	m.Exec("sh", "-ec", `mkdir -p /run/systemd/system/cluster-agent.service.d
		printf '[Service]\nEnvironment=%s\n' "$0" >/run/systemd/system/cluster-agent.service.d/test.conf
		systemctl daemon-reload; systemctl restart cluster-agent`, setting).OK(t)
}
