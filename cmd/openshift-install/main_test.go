package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/installer/installer/test/releasetest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"openshift-install": main})
}

const minimalConfig = `apiVersion: v1
baseDomain: example.test
metadata: {name: demo}
platform: none
`

func TestScripts(t *testing.T) {
	release := t.TempDir()
	require.NoError(t, releasetest.Write(release))
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE", release)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			return os.WriteFile(filepath.Join(env.WorkDir, "minimal.yaml"), []byte(minimalConfig), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "api": serveAPI, "stop-at": stopAt},
	})
}

// exits CODE ARG... runs the installer and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	checkExit(ts, ts.Exec("openshift-install", args[1:]...), args[0])
}

func checkExit(ts *testscript.TestScript, err error, want string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

// stop-at SIGNAL CODE TEXT ARG... runs the installer, signals it once it has logged the text, and checks its exit code.
func stopAt(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("openshift-install", args[3:]...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	stderr, err := cmd.StderrPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	for lines := bufio.NewScanner(io.TeeReader(stderr, ts.Stderr())); lines.Scan(); {
		if strings.Contains(lines.Text(), args[2]) {
			ts.Check(cmd.Process.Signal(unix.SignalNum(args[0])))
		}
	}
	checkExit(ts, cmd.Wait(), args[1])
}

// api FOLDER DIR writes DIR/auth/kubeconfig for a server that lists each resource from FOLDER/<resource>.json.
func serveAPI(ts *testscript.TestScript, _ bool, args []string) {
	folder := ts.MkAbs(args[0])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		http.ServeFile(w, r, filepath.Join(folder, path.Base(r.URL.Path)+".json"))
	}))
	ts.Defer(server.Close)
	kubeconfig := fmt.Sprintf("{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", server.URL)
	ts.Check(os.MkdirAll(ts.MkAbs(args[1]+"/auth"), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]+"/auth/kubeconfig"), []byte(kubeconfig), 0o600))
}
