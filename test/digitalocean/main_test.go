//go:build e2e

// Package digitalocean runs the built binary against a stand-in for DigitalOcean.
package digitalocean

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/oceanrig"
)

func TestMain(m *testing.M) { harness.Main(m) }

// spared is what the first cluster of an account leaves for the next.
var spared = []string{"VPC default-fra1", "image openshift-install-flatcar-stable-fra1"}

func config(masters, workers int) string {
	return fmt.Sprintf(`apiVersion: v1
baseDomain: example.com
metadata: {name: demo}
platform: {digitalocean: {region: fra1}}
controlPlane: {replicas: %d}
compute: [{name: worker, replicas: %d}]
`, masters, workers)
}

func newDir(t testing.TB, c *oceanrig.Cloud, config string) *harness.Dir {
	d := harness.NewDir(t, config)
	d.Env = c.Env()
	return d
}

const lastStep = "Sending the release to the bootstrap machine"

func hasLogged(d *harness.Dir, text string) bool {
	log, _ := os.ReadFile(d.Join(".openshift_install.log"))
	return strings.Contains(string(log), text)
}

// provision runs `create cluster` until it has made everything, and waits for a machine that does not boot.
func provision(t testing.TB, d *harness.Dir) {
	t.Helper()
	_ = os.Remove(d.Join(".openshift_install.log"))
	require.Contains(t, d.Start("create", "cluster").StopWhen(os.Interrupt, func() bool { return hasLogged(d, lastStep) }).Output, lastStep)
}

func destroy(t testing.TB, d *harness.Dir, flags ...string) {
	t.Helper()
	require.Contains(t, d.Install(append([]string{"destroy", "cluster"}, flags...)...).OK(t), "Uninstallation complete!")
}

// containing returns the lines of the census that have a text.
func containing(c *oceanrig.Cloud, text string) []string {
	return slices.DeleteFunc(c.Census(), func(line string) bool { return !strings.Contains(line, text) })
}

// assertOneOfEach is for a cluster of one master and one worker, that still has its bootstrap machine.
func assertOneOfEach(t testing.TB, c *oceanrig.Cloud) {
	t.Helper()
	for kind, count := range map[string]int{"droplet ": 3, "balancer ": 1, "firewall ": 3, "VPC ": 2, "image ": 1, "key ": 1, "tag ": 4, "record ": 6} {
		assert.Len(t, containing(c, kind), count)
	}
}
