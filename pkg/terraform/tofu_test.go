//go:build e2e

package terraform

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/release"
)

type (
	variables struct {
		Text     string `json:"text"`
		Command  string `json:"command"`
		Networks int    `json:"networks"`
	}
	outputs struct {
		Text string `json:"text"`
	}
)

// testModule runs the real OpenTofu and provider against a cloud that refuses everyone.
func testModule(t *testing.T) (Module[variables, outputs], *logrus.Logger, *test.Hook) {
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "hunter2 is not the password", http.StatusUnauthorized)
	}))
	t.Cleanup(cloud.Close)
	log, logged := test.NewNullLogger()
	log.SetLevel(logrus.DebugLevel)
	return Module[variables, outputs]{
		Log: log, Dir: t.TempDir(), Files: os.DirFS("testdata/module"), Provider: "openstack", State: ClusterState,
		Env:     map[string]string{"OS_AUTH_URL": cloud.URL + "/v3", "OS_USER_ID": "user", "OS_PASSWORD": "hunter2"},
		Secrets: []string{"hunter2"},
	}, log, logged
}

func TestApplyIgnoresTheUsersSettings(t *testing.T) {
	m, _, logged := testModule(t)
	t.Setenv("TF_CLI_ARGS", "-nonsense")
	t.Setenv("TF_CLI_CONFIG_FILE", "testdata/module/main.tf")
	t.Setenv("TF_ENCRYPTION", "nonsense")
	given := variables{Text: `${file("/etc/hostname")} %{if} "\`, Command: "true"}

	planned, err := m.Plan(t.Context(), variables{Command: "true", Networks: 1})
	require.NoError(t, err)
	assert.Equal(t, []string{"create openstack_networking_network_v2.main[0]", "create terraform_data.first", "create terraform_data.second"}, planned)
	for _, name := range Files(m.State) {
		assert.NoFileExists(t, filepath.Join(m.Dir, name))
	}

	got, err := m.Apply(t.Context(), given)
	require.NoError(t, err)
	assert.Equal(t, given.Text, got.Text)
	assert.Contains(t, transcript(logged), "2 of 2 resources")
	assert.False(t, m.WasKilled())
	applied, err := m.Applied()
	require.NoError(t, err)
	assert.Equal(t, given, applied)
	for _, name := range []string{m.State, variablesOf(m.State)} {
		info, err := os.Stat(filepath.Join(m.Dir, name))
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode())
	}
}

func TestFailureGivesTheDiagnosticAndKeepsTheState(t *testing.T) {
	m, _, logged := testModule(t)
	given := variables{Text: "demo", Command: "true", Networks: 1}

	_, err := m.Apply(t.Context(), given)
	require.ErrorContains(t, err, "openstack_networking_network_v2.main[0]")
	require.ErrorContains(t, err, "*** is not the password")
	assert.NotContains(t, transcript(logged), "hunter2")

	planned, err := m.Plan(t.Context(), given)
	require.NoError(t, err)
	assert.Equal(t, []string{"create openstack_networking_network_v2.main[0]"}, planned)
}

func TestWhatIsKeptIsNeverReplaced(t *testing.T) {
	m, _, _ := testModule(t)
	// A resource whose provisioner fails is replaced by the next apply.
	failing := variables{Text: "demo", Command: "false"}
	_, err := m.Apply(t.Context(), failing)
	require.Error(t, err)

	m.Keep = func(address string) bool { return address == "terraform_data.second" }
	_, err = m.Apply(t.Context(), variables{Text: "changed", Command: "true"})
	require.ErrorContains(t, err, "OpenTofu would replace terraform_data.second, which")
	applied, err := m.Applied()
	require.NoError(t, err)
	assert.Equal(t, failing, applied)

	m.Keep = func(address string) bool { return address == "terraform_data.first" }
	_, err = m.Apply(t.Context(), variables{Text: "changed", Command: "true"})
	assert.NoError(t, err, "an update in place is no loss")
}

// onMessage is a hook that runs when a text is logged.
type onMessage struct {
	text string
	run  func()
}

func (onMessage) Levels() []logrus.Level { return logrus.AllLevels }

func (o onMessage) Fire(entry *logrus.Entry) error {
	if strings.Contains(entry.Message, o.text) {
		o.run()
	}
	return nil
}

func TestInterruptedApplyResumes(t *testing.T) {
	m, log, logged := testModule(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	log.AddHook(onMessage{"Executing:", func() { cancel(errors.New("stopped")) }})

	_, err := m.Apply(ctx, variables{Text: "demo", Command: "exec sleep 600"})
	require.EqualError(t, err, "stopped after 1 of 2 resources")

	_, err = m.Apply(t.Context(), variables{Text: "demo", Command: "true"})
	require.NoError(t, err)
	assert.Contains(t, transcript(logged), "1 of 1 resources: terraform_data.second")
}

// TestKilledInstaller runs itself again, as the installer to kill.
func TestKilledInstaller(t *testing.T) {
	m, log, _ := testModule(t)
	if dir := os.Getenv("KILLED_IN"); dir != "" {
		m.Dir = dir
		log.AddHook(onMessage{"Executing:", func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }})
		_, err := m.Apply(t.Context(), variables{Command: "exec sleep 5"})
		t.Fatal("still alive:", err)
	}
	installer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestKilledInstaller")
	installer.Env = append(os.Environ(), "KILLED_IN="+m.Dir, "TMPDIR="+t.TempDir())
	require.EqualError(t, installer.Run(), "signal: killed")

	tools, err := release.OpenTofu(t.Context(), log, m.Provider)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		links, _ := filepath.Glob("/proc/*/exe")
		return !slices.ContainsFunc(links, func(link string) bool {
			program, _ := os.Readlink(link)
			return program == tools.Program || program == tools.Provider
		})
	}, time.Minute, 50*time.Millisecond, "OpenTofu and its provider end with the installer")

	_, err = m.Plan(t.Context(), variables{Command: "true"})
	require.NoError(t, err)
	assert.True(t, m.WasKilled(), "a dry run in between does not hide it")
	_, err = m.Apply(t.Context(), variables{Command: "true"})
	require.NoError(t, err, "no lock is left")
	assert.False(t, m.WasKilled())
}

func TestValidate(t *testing.T) {
	log, _ := test.NewNullLogger()
	tools, err := release.OpenTofu(t.Context(), log, "openstack")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/module")))
	require.NoError(t, Validate(t.Context(), tools, os.DirFS(dir)))

	bad := "resource \"openstack_networking_network_v2\" \"bad\" {\ncolour = 1\n}\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bad.tf"), []byte(bad), 0o600))
	err = Validate(t.Context(), tools, os.DirFS(dir))
	assert.ErrorContains(t, err, "bad.tf:2: Unsupported argument")
	assert.ErrorContains(t, err, "bad.tf: not formatted")
}
