package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ConfigFile is the install-config's name in a directory.
const ConfigFile = "install-config.yaml"

// Copy makes a copy of the directory, as a colleague would. It destroys nothing when the test ends.
func (d *Dir) Copy() *Dir {
	d.t.Helper()
	other := d.In(d.t)
	other.Path = filepath.Join(d.t.TempDir(), "copy")
	Shell(`cp -r "$1" "$2"`, d.Path, other.Path).OK(d.t)
	return other
}

// Remove deletes a file of the directory.
func (d *Dir) Remove(name string) {
	d.t.Helper()
	require.NoError(d.t, os.Remove(d.Join(name)))
}

// Apply runs `create cluster` on a running cluster, requires that it succeeds, and returns its output.
func (d *Dir) Apply(flags ...string) string {
	d.t.Helper()
	return d.TryApply(flags...).OK(d.t)
}

// TryApply is Apply for a run that may fail.
func (d *Dir) TryApply(flags ...string) Result {
	return d.Install(append([]string{"create", "cluster", "--timeout", "6m"}, flags...)...)
}

// Get returns a JSONPath template's text for an object, such as "node/NAME".
func (d *Dir) Get(t require.TestingT, object, template string, flags ...string) string {
	return d.Kubectl(append([]string{"get", object, "-o", "jsonpath=" + template}, flags...)...).OK(t)
}

// Nodes returns the ends of the Nodes' names, such as "master-0", in order.
func (d *Dir) Nodes() []string {
	d.t.Helper()
	return strings.Fields(strings.ReplaceAll(d.Get(d.t, "nodes", "{.items[*].metadata.name}"), d.InfraID()+"-", ""))
}

// UpdateOf is a pattern for the line of a plan that updates a machine.
func UpdateOf(m Machine) string {
	return `(?m)(?:Plan: |^)update [^:\n]*` + regexp.QuoteMeta(m.Name()) + `[^:\n]*: `
}

// OldestMinor is a line for a config, from which UpgradeAndReboot starts.
const OldestMinor = "kubernetes: {version: 1.33}\n"

// UpgradeAndReboot moves the cluster to the next minor, and then reboots its workers.
func (d *Dir) UpgradeAndReboot() {
	d.t.Helper()
	d.Edit(ConfigFile, "version: 1.33", "version: 1.34")
	d.t.Log(d.Install("upgrade", "cluster", "--timeout", "10m").OK(d.t))
	assert.Contains(d.t, d.Install("reboot", "nodes", "--pool", "worker", "--timeout", "4m").OK(d.t), "Rebooting ")
	status := d.Install("status", "--check").OK(d.t)
	assert.Contains(d.t, status, " v1.34.")
	assert.NotContains(d.t, status, " v1.33.")
}
