//go:build e2e

// Package shape proves the examples of docs/customization.md on real clusters.
package shape

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

const configFile = "install-config.yaml"

func TestMain(m *testing.M) { harness.Main(m) }

// fromTheDocs makes a directory of all the examples. One that starts with a comment is the file of that name.
func fromTheDocs(t *testing.T) *harness.Dir {
	d := harness.NewDir(t, "apiVersion: v1\nbaseDomain: cluster.test\nmetadata: {name: shape}\nplatform: local\n")
	for _, block := range harness.Texts(harness.Blocks(t, "docs/customization.md"), "yaml") {
		if first, rest, _ := strings.Cut(block, "\n"); strings.HasPrefix(first, "# ") {
			d.Write(first[2:], rest)
		} else {
			d.Write(configFile, d.Read(configFile)+block)
		}
	}
	return d
}

func get(t require.TestingT, d *harness.Dir, object, path string) string {
	return d.Kubectl("get", object, "-o", "jsonpath="+path).OK(t)
}

// onNode is the part of a pod's spec that puts it on a machine.
func onNode(d *harness.Dir, suffix string) string { return "nodeName: " + d.Machine(suffix).Name() }
