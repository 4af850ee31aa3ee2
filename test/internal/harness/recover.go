package harness

import (
	"path/filepath"

	"github.com/stretchr/testify/assert"
)

const markNamespace = "namespace/default"

// BackUp writes a backup outside the directory, and then makes a write that a restore must undo.
func (d *Dir) BackUp() (file string) {
	d.t.Helper()
	file = filepath.Join(d.t.TempDir(), "backup")
	d.Kubectl("label", "--overwrite", markNamespace, "mark=before").OK(d.t)
	d.Install("create", "backup", "--file", file).OK(d.t)
	d.Kubectl("label", "--overwrite", markNamespace, "mark=after").OK(d.t)
	return file
}

// RestoreArgs restore a file of BackUp.
func RestoreArgs(file string) []string {
	return []string{"restore", "cluster", "--from", file, "--yes", "--timeout", "8m"}
}

// AssertRestored checks the data and the cluster's health, and makes such a write again.
func (d *Dir) AssertRestored(restore Result) {
	d.t.Helper()
	d.t.Log(restore.OK(d.t))
	assert.Equal(d.t, "before", d.Get(d.t, markNamespace, "{.metadata.labels.mark}"))
	d.Install("status", "--check").OK(d.t)
	d.Kubectl("label", "--overwrite", markNamespace, "mark=after").OK(d.t)
}
