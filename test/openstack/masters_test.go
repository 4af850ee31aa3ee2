//go:build e2e

package openstack

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
)

func TestMastersComeAndGo(t *testing.T) {
	p := newProject(t)
	before := p.everything()
	machines, d := p.cloud.Rehearse(t, p.ID), p.newDir(t, 1, 1, "")
	d.Create()
	resources := len(p.everything())

	t.Run("a new image replaces the worker, and the only master through a spare", func(t *testing.T) {
		d := d.In(t)
		ledger := d.StartLedger()
		master, worker := p.server("-master-0"), p.server("-worker-0")
		d.Write("newer.img", "Another image.")
		d.Edit(harness.ConfigFile, "./os.img", "./newer.img")
		t.Log(d.Install("create", "cluster", "--timeout", "10m").OK(t))
		ledger.AssertNothingLost(t)
		assert.NotEqual(t, master.ID, p.server("-master-0").ID)
		assert.NotEqual(t, worker.ID, p.server("-worker-0").ID)
		assert.Len(t, p.everything(), resources+1, "the first image stays")
	})
	file := d.BackUp()
	t.Run("a restore with every master lost", func(t *testing.T) {
		d, lost := d.In(t), p.server("-master-0")
		p.call(p.Compute, http.MethodDelete, "servers/"+lost.ID, "")
		harness.Eventually(t, func(t *assert.CollectT) {
			assert.NotContains(t, machines.Hostnames(), lost.Name)
			assert.NotContains(t, strings.Join(p.everything(), ""), lost.ID)
		})
		d.AssertRestored(d.Install(harness.RestoreArgs(file)...))
		assert.Len(t, p.everything(), resources+1)
	})
	t.Run("a restore after a destroy", func(t *testing.T) {
		d := d.In(t)
		d.Install("destroy", "cluster").OK(t)
		// A rehearsed machine ends a moment after its server.
		harness.Eventually(t, func(t *assert.CollectT) { assert.Empty(t, machines.Hostnames()) })
		d.AssertRestored(d.Install(harness.RestoreArgs(file)...))
		assert.Len(t, p.everything(), resources)
	})
	d.Install("destroy", "cluster").OK(t)
	assert.Equal(t, before, p.everything())
}
