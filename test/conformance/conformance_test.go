//go:build e2e

// Package conformance runs Kubernetes' own end-to-end suite on a local cluster.
package conformance

import (
	"cmp"
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/test/internal/harness"
)

var (
	minor = flag.String("minor", "", "the Kubernetes minor, if not the default one")
	focus = flag.String("focus", "", "run only the specs whose names match this regular expression")
)

func TestMain(m *testing.M) { harness.Main(m) }

// parts are runs of the suite, each picked by the suite's own labels.
var parts = []struct {
	name, labels string
	processes    int
}{
	{"Parallel", "Conformance && !Serial", 12},
	// Many kernels lack SCTP, and the test may not load a module into the host's.
	{"NetworkPolicy", "Feature: containsAny NetworkPolicy && !(Feature: containsAny SCTPConnectivity)", 4},
	{"Serial", "Conformance && Serial", 1},
}

func TestSuite(t *testing.T) {
	version := cmp.Or(*minor, lock.Embedded().Default)
	suite, err := filepath.Abs(filepath.Join("../../bin/conformance", version))
	require.NoError(t, err)

	d := harness.NewDir(t, harness.LocalConfig("conformance", 1, 2)+
		fmt.Sprintf("kubernetes: {version: %q, controlPlaneTaint: control-plane}\n", version))
	d.Create()
	d.Install("load", "image", writeImages(t, suite)).OK(t)

	for _, part := range parts {
		t.Run(part.name, func(t *testing.T) {
			report := filepath.Join(suite, part.name+".xml")
			require.NoError(t, os.RemoveAll(report))
			run := exec.Command(filepath.Join(suite, "ginkgo"),
				"--procs", fmt.Sprint(part.processes), "--label-filter", part.labels, "--focus", *focus,
				"--timeout", "2h", "--no-color", "--silence-skips", "--output-dir", suite, "--junit-report", filepath.Base(report),
				filepath.Join(suite, "e2e.test"), "--", "--kubeconfig", d.Join("auth/kubeconfig"), "--kubectl-path", d.Join("bin/kubectl"))
			run.Env = append(os.Environ(), "KUBECACHEDIR="+t.TempDir())
			run.Stdout, run.Stderr = os.Stdout, os.Stderr
			assert.NoError(t, run.Run())
			checkReport(t, report)
		})
	}
}

// checkReport names each spec that failed, and counts the others.
func checkReport(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	var report struct {
		Specs []struct {
			Name   string `xml:"name,attr"`
			Status string `xml:"status,attr"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal(content, &report))

	passed := 0
	for _, spec := range report.Specs {
		switch {
		case spec.Status != "passed" && spec.Status != "skipped":
			t.Errorf("%s: %s", spec.Status, spec.Name)
		case spec.Status == "passed" && strings.HasPrefix(spec.Name, "[It]"):
			passed++
		}
	}
	t.Logf("%d specs passed; the report is %s", passed, path)
	if *focus == "" {
		assert.NotZero(t, passed)
	}
}
