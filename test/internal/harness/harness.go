// Package harness drives the built installer, and the clusters that it makes, as a user would.
package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
)

// Main runs a package's tests, but only as root and under test/isolate.sh.
func Main(m *testing.M) {
	switch {
	case os.Geteuid() != 0:
		fmt.Println("SKIPPED: the end-to-end tests need root")
		if os.Getenv("CI") == "true" {
			os.Exit(1)
		}
	case os.Getenv("OPENSHIFT_INSTALL_TEST_ISOLATED") == "":
		fmt.Println("These tests start machines and change the network: run them through make, which isolates them")
		os.Exit(1)
	default:
		os.Exit(m.Run())
	}
}

// Installer is the path of the binary that `make build` made, seen from a package in test/.
func Installer(t testing.TB) string {
	path, err := filepath.Abs("../../bin/openshift-install")
	require.NoError(t, err)
	return path
}

// Result is what a command did.
type Result struct {
	// Output is standard output and standard error together.
	Output string
	Code   int
	// State is nil if the command could not be started.
	State *os.ProcessState
}

// Run runs a command to its end.
func Run(cmd *exec.Cmd) Result {
	output, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		return Result{Output: err.Error(), Code: -1}
	}
	return Result{Output: string(output), Code: cmd.ProcessState.ExitCode(), State: cmd.ProcessState}
}

// OK requires that the command succeeded, and returns its output.
func (r Result) OK(t require.TestingT) string {
	if h, ok := t.(testing.TB); ok {
		h.Helper()
	}
	require.Zero(t, r.Code, r.Output)
	return r.Output
}

// Shell runs a script on the test's host.
func Shell(script string, args ...string) Result {
	return Run(exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...))
}

// Eventually waits for the assertions in check to hold. The limit is for hangs, and says nothing of speed.
func Eventually(t testing.TB, check func(t *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 3*time.Minute, 500*time.Millisecond)
}

// Dir is an install directory.
type Dir struct {
	// KubectlPath is set on platform none, where the directory gets no kubectl.
	KubectlPath string
	t           testing.TB
	Path        string
	// Program is the installer, if it is not the one that `make build` made.
	Program string
	// Env is added to the installer's environment.
	Env []string
}

// NewDir makes a directory with a config, and destroys its cluster when the test ends.
func NewDir(t testing.TB, config string) *Dir {
	d := DirAt(t, filepath.Join(t.TempDir(), "my clüster"))
	d.Write("install-config.yaml", config)
	return d
}

// DirAt is NewDir for a directory that something else makes.
func DirAt(t testing.TB, path string) *Dir {
	d := &Dir{t: t, Path: path}
	t.Cleanup(func() {
		if t.Failed() {
			d.dump()
		}
		d.Install("destroy", "cluster")
	})
	return d
}

// LocalConfig is a config for the local platform.
func LocalConfig(name string, masters, workers int) string {
	return fmt.Sprintf(`apiVersion: v1
baseDomain: cluster.test
metadata: {name: %s}
platform: {local: {}}
controlPlane: {replicas: %d}
compute: [{name: worker, replicas: %d}]
`, name, masters, workers)
}

// Join gives the path of a file in the directory.
func (d *Dir) Join(name string) string { return filepath.Join(d.Path, name) }

// Read returns a file of the directory.
func (d *Dir) Read(name string) string {
	d.t.Helper()
	content, err := os.ReadFile(d.Join(name))
	require.NoError(d.t, err)
	return string(content)
}

// Write puts a file into the directory.
func (d *Dir) Write(name, content string) {
	d.t.Helper()
	require.NoError(d.t, os.MkdirAll(filepath.Dir(d.Join(name)), 0o700))
	require.NoError(d.t, os.WriteFile(d.Join(name), []byte(content), 0o600))
}

// Edit replaces text that must be in a file of the directory.
func (d *Dir) Edit(name, from, to string) {
	d.t.Helper()
	content := d.Read(name)
	require.Contains(d.t, content, from)
	d.Write(name, strings.Replace(content, from, to, 1))
}

// Command prepares a run of the installer, far from the checkout.
func (d *Dir) Command(args ...string) *exec.Cmd {
	end := slices.Index(append(slices.Clip(args), "--"), "--")
	cmd := exec.Command(cmp.Or(d.Program, Installer(d.t)), slices.Concat(args[:end], []string{"--dir", d.Path}, args[end:])...)
	cmd.Dir, cmd.Env = "/", append(os.Environ(), d.Env...)
	return cmd
}

// Install runs the installer.
func (d *Dir) Install(args ...string) Result { return Run(d.Command(args...)) }

// Create runs `create cluster` and requires that it succeeds.
func (d *Dir) Create() Result {
	d.t.Helper()
	result := d.Install("create", "cluster", "--timeout", "6m")
	require.Contains(d.t, result.OK(d.t), "Install complete!")
	return result
}

// InfraID reads metadata.json.
func (d *Dir) InfraID() string {
	d.t.Helper()
	var metadata api.Metadata
	require.NoError(d.t, json.Unmarshal([]byte(d.Read("metadata.json")), &metadata))
	return metadata.InfraID
}

// Kubectl runs the release's kubectl as the administrator.
func (d *Dir) Kubectl(args ...string) Result { return d.KubectlIn("", args...) }

// KubectlIn is Kubectl with standard input.
func (d *Dir) KubectlIn(input string, args ...string) Result {
	cmd := exec.Command(cmp.Or(d.KubectlPath, d.Join("bin/kubectl")), args...)
	cmd.Stdin = bytes.NewBufferString(input)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+d.Join("auth/kubeconfig"), "KUBECACHEDIR="+filepath.Join(filepath.Dir(d.Path), "kube-cache"))
	return Run(cmd)
}

// dump logs what helps to understand a failed test.
func (d *Dir) dump() {
	// Without an API, discovery alone takes over a minute.
	if d.Kubectl("--request-timeout=3s", "get", "--raw", "/version").Code == 0 {
		d.t.Log(d.Kubectl("--request-timeout=10s", "get", "nodes,pods,clusteroperators,csr", "--all-namespaces", "-o", "wide").Output)
	}
	machines, _ := filepath.Glob(filepath.Join(LocalRoot, "*", "machines", "*"))
	for _, path := range machines {
		d.t.Logf("%s:\n%s", filepath.Base(path), Machine(path).Exec("journalctl", "--unit", "cluster-*", "--unit", "kube-proxy", "--lines", "40").Output)
	}
}

// In returns the same directory for use in a subtest.
func (d *Dir) In(t testing.TB) *Dir {
	return &Dir{t: t, Path: d.Path, KubectlPath: d.KubectlPath, Program: d.Program, Env: d.Env}
}
