//go:build e2e

package upgrade

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/internal/harness"
)

// releaseWith writes the installer's release of a minor to a folder, with one program changed.
func releaseWith(t *testing.T, minor, name string, change func(program []byte) []byte) string {
	own, err := release.Open(t.Context(), release.Options{Agent: "../../bin/plain/cluster-agent", Minor: minor})
	require.NoError(t, err)
	defer own.Close()
	dir, manifest := t.TempDir(), own.Manifest()
	require.NoError(t, own.Export(t.Context(), dir))
	c := &manifest.Components[slices.IndexFunc(manifest.Components, func(c api.Component) bool { return c.Name == name })]
	stored, err := os.ReadFile(filepath.Join(dir, c.File))
	require.NoError(t, err)
	if stored = change(stored); name != api.AgentComponent {
		compressor, err := zstd.NewWriter(nil)
		require.NoError(t, err)
		stored = compressor.EncodeAll(stored, nil)
	}
	c.Size, c.SHA256 = int64(len(stored)), fmt.Sprintf("%x", sha256.Sum256(stored))
	text, err := json.Marshal(manifest)
	require.NoError(t, errors.Join(err, os.WriteFile(filepath.Join(dir, c.File), stored, 0o644), os.WriteFile(filepath.Join(dir, release.ManifestFile), text, 0o644)))
	return dir
}

func broken([]byte) []byte { return []byte("#!/bin/sh\necho this program is broken >&2\nexit 1\n") }

// startUntil runs a command until its log has a text for the nth time.
func startUntil(t *testing.T, d *harness.Dir, text string, n int, args ...string) *harness.Job {
	count := func() int { return strings.Count(d.Read(".openshift_install.log"), text) }
	before := count()
	job := d.Start(append(args, "--timeout", timeout)...)
	require.Eventually(t, func() bool { return count() >= before+n }, 5*time.Minute, 100*time.Millisecond)
	return job
}

func TestFaults(t *testing.T) {
	c := start(t, harness.NewDir(t, config(3, 2, "1.34")))
	agent := c.Machine("master-0").AgentDigest(t)
	assertAgents := func(t *testing.T, d *harness.Dir, same bool) {
		for _, name := range d.Nodes() {
			assert.Equal(t, same, agent == d.Machine(name).AgentDigest(t), name)
		}
	}
	c.step(t, "an agent that cannot start stops at the first master", func(t *testing.T, d *harness.Dir) {
		others := d.Machine("master-1").Starts(t, "cluster-agent.service")
		refused(t, d, "master-0.*this program is broken", "upgrade", "cluster", "--release", releaseWith(t, "1.34", api.AgentComponent, broken))
		assert.Equal(t, others, d.Machine("master-1").Starts(t, "cluster-agent.service"))
		refused(t, d, "has not ended", "create", "cluster")
		run(t, d, "rollback", "cluster")
		assertAgents(t, d, true)
	})
	c.step(t, "a new agent is rolled back", func(t *testing.T, d *harness.Dir) {
		run(t, d, "upgrade", "cluster", "--release", releaseWith(t, "1.34", api.AgentComponent, func(program []byte) []byte { return append(program, 0) }))
		assertAgents(t, d, false)
		run(t, d, "rollback", "cluster")
		assertAgents(t, d, true)
		assert.NotContains(t, d.Apply(), "Plan:")
	})
	c.step(t, "an API server that cannot start stops at the first master", func(t *testing.T, d *harness.Dir) {
		setMinor(d, "1.35")
		refused(t, d, "master-0.*this program is broken", "upgrade", "cluster", "--release", releaseWith(t, "1.35", "kube-apiserver", broken))
		run(t, d, "rollback", "cluster")
		assertVersions(t, d, "1.34", "1.34")
	})
	c.step(t, "the installer is killed again and again", func(t *testing.T, d *harness.Dir) {
		startUntil(t, d, "Updating ", 2, "upgrade", "cluster").KillAfter(3 * time.Second)
		refused(t, d, "cannot be rolled back", "rollback", "cluster")
		startUntil(t, d, "Draining ", 2, "upgrade", "cluster").KillAfter(time.Second)
		startUntil(t, d, "Draining "+d.Machine("worker-0").Name(), 1, "upgrade", "cluster").KillAfter(time.Second)
		run(t, d, "upgrade", "cluster")
		assertVersions(t, d, "1.35", "1.35")
	})
	c.step(t, "a reboot that was killed goes on", func(t *testing.T, d *harness.Dir) {
		startUntil(t, d, "Rebooting ", 2, "reboot", "nodes", "--pool", "worker").KillAfter(time.Second)
		assert.NotContains(t, run(t, d, "reboot", "nodes", "--pool", "worker"), "Rebooting "+d.Machine("worker-0").Name())
		assertVersions(t, d, "1.35", "1.35")
	})
	c.disturbingStep(t, "nodes lose their power during a reversible upgrade and its end", func(t *testing.T, d *harness.Dir) {
		setMinor(d, "1.36")
		for _, fault := range []struct {
			victim, when string
			command      []string
		}{
			{"master-1", "Updating ", []string{"upgrade", "cluster", "--reversible"}},
			{"worker-1", "Draining ", []string{"upgrade", "cluster"}},
		} {
			job := startUntil(t, d, fault.when+d.Machine(fault.victim).Name(), 1, fault.command...)
			time.Sleep(4 * time.Second)
			d.Machine(fault.victim).PowerOff(t)
			job.Stop(syscall.SIGKILL)
			run(t, d, fault.command...)
		}
		assertVersions(t, d, "1.36", "1.36")
	})
	c.disturbingStep(t, "a reboot that would cost the quorum is refused", func(t *testing.T, d *harness.Dir) {
		d.Machine("master-2").Exec("systemctl", "stop", "etcd").OK(t)
		refused(t, d, "would cost the quorum", "reboot", "nodes", d.Machine("master-0").Name())
		run(t, d, "reboot", "nodes", d.Machine("master-2").Name())
	})
}

func TestFromTheLastRelease(t *testing.T) {
	d := harness.NewDir(t, harness.LocalConfig("upgrade", 3, 2))
	old := d.In(t)
	var err error
	old.Program, err = filepath.Abs("../../bin/last-release/bin/openshift-install")
	require.NoError(t, err)
	c := start(t, old)
	c.Dir = d
	agent := d.Machine("master-0").AgentDigest(t)
	c.step(t, "to this installer's agent", func(t *testing.T, d *harness.Dir) { run(t, d, "upgrade", "cluster") })
	c.step(t, "and back", func(t *testing.T, d *harness.Dir) {
		run(t, d, "rollback", "cluster")
		for _, name := range d.Nodes() {
			assert.Equal(t, agent, d.Machine(name).AgentDigest(t), name)
		}
		d.Install("status", "--check").OK(t)
	})
	c.step(t, "to a later minor", func(t *testing.T, d *harness.Dir) {
		d.Write(harness.ConfigFile, config(3, 2, "1.35"))
		run(t, d, "upgrade", "cluster")
		assertVersions(t, d, "1.35", "1.35")
	})
	c.disturbingStep(t, "the gateway's next start is with the masters' agent", func(t *testing.T, d *harness.Dir) {
		gateway := d.Machine("gateway")
		assert.Contains(t, gateway.Exec("sha256sum", "/proc/1/exe").OK(t), agent)
		gateway.PowerOff(t)
		d.Apply()
		assert.Contains(t, gateway.Exec("sha256sum", "/proc/1/exe").OK(t), d.Machine("master-0").AgentDigest(t))
	})
}
