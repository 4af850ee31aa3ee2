//go:build e2e

package console

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/release"
	"github.com/installer/installer/test/internal/harness"
)

func read(t require.TestingT, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

const rulesFile = "../../data/addons/monitoring/rules.yaml"

func metricsOfTheRules(t require.TestingT) []string {
	names := regexp.MustCompile(`\b(etcd|apiserver|kube|kubelet|node|cluster_agent)_\w+`).FindAllString(read(t, rulesFile), -1)
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestRules(t *testing.T) {
	own, err := release.Open(t.Context(), release.Options{Log: logrus.New(), Addons: []string{"monitoring"}, Agent: "../../bin/plain/cluster-agent"})
	require.NoError(t, err)
	defer own.Close()
	promtool, err := own.Tool("promtool")
	require.NoError(t, err)
	harness.Run(exec.Command(promtool, "test", "rules", "testdata/rules.yaml")).OK(t)

	tests, page := read(t, "testdata/rules.yaml"), read(t, "../../docs/monitoring.md")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, rulesFile), -1) {
		assert.Contains(t, tests, "alertname: "+alert[1]+", exp_alerts: [{")
		assert.Contains(t, tests, "alertname: "+alert[1]+"}")
		assert.Contains(t, page, "\n### "+alert[1]+"\n")
	}
}

func TestSettingsAreCheckedOffline(t *testing.T) {
	for _, test := range [][3]string{
		{"count(kube_node_info)", `"count(kube_node_info"`, "monitoring.rules does not pass promtool"},
		{"receiver: test", "receiver: other", `undefined receiver "other"`},
		{"http://" + receiverAddress, "http://bad host", "monitoring.alertmanager does not pass amtool"},
	} {
		d := harness.NewDir(t, harness.LocalConfig("demo", 1, 1)+strings.Replace(monitored, test[0], test[1], 1))
		result := d.Install("create", "manifests")
		assert.Equal(t, 3, result.Code, result.Output)
		assert.Contains(t, result.Output, test[2])
		assert.NotContains(t, result.Output, receiverPath)
		assert.NoDirExists(t, d.Join("manifests"))
	}
}
