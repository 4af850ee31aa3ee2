//go:build e2e

package gcp

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/gcprig"
)

func TestDestroySparesWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	c := newSharedVPC(t)
	first := newDir(t, c, config("demo", sharedVPC, 1, 1))
	empty := c.Census()
	provision(t, first)
	infraID := first.InfraID()

	// A second cluster of the name can have neither the records nor, in one network, the private zone.
	refused := newDir(t, c, config("demo", sharedVPC, 1, 0)).Install("create", "cluster")
	assert.Contains(t, refused.Output, "already has a record api.demo.example.com.")
	assert.Contains(t, refused.Output, "already has the private zone "+infraID)
	c.Grant(gcprig.Project, documented(t, "In "))
	second := newDir(t, c, config("demo", ownVPC, 1, 0)+"publish: Internal\n")
	provision(t, second)
	listed := first.Install("list", "clusters", "--platform", "gcp", "--project", gcprig.Project).OK(t)
	assert.Contains(t, listed, infraID)
	assert.Contains(t, listed, second.InfraID())

	// Someone has taken over one record. A user's disk has the label, and the others only look alike.
	c.Add("dns/projects/example-host/managedZones/public/rrsets", `{"name": "*.apps.demo.example.com.", "type": "A", "rrdatas": ["192.0.2.1"]}`)
	const disks = "projects/example-project/zones/us-east1-b/disks/"
	c.Add(disks+"labelled", fmt.Sprintf(`{"labels": {"kubernetes-io-cluster-%s": "owned"}}`, infraID))
	c.Add(disks+infraID+"-shared", fmt.Sprintf(`{"labels": {"kubernetes-io-cluster-%s": "shared"}}`, infraID))
	c.Add("projects/example-host/global/firewalls/"+infraID+"-alike", fmt.Sprintf(`{"description": "Made by openshift-install for the cluster %s, said someone"}`, infraID))
	ofSecond := len(c.All("instances", second.InfraID()))

	// No file of the directory helps.
	elsewhere := newDir(t, c, "")
	destroy(t, elsewhere, "--platform", "gcp", "--project", gcprig.Project, "--infra-id", infraID)
	assert.Empty(t, c.All("disks", "labelled"))
	assert.Len(t, c.All("instances", ""), ofSecond)
	assert.Len(t, c.All("rrsets", "api.demo"), 1, "that of the second cluster's private zone")

	destroy(t, second)
	c.Remove("dns/projects/example-host/managedZones/public/rrsets/*.apps.demo.example.com. A")
	c.Remove(disks + infraID + "-shared")
	c.Remove("projects/example-host/global/firewalls/" + infraID + "-alike")
	assertCensus(t, empty, c)
}

func BenchmarkDestroy(b *testing.B) {
	c := newProject(b)
	for b.Loop() {
		b.StopTimer()
		d := newDir(b, c, config("demo", ownVPC, 3, 3))
		provision(b, d)
		b.StartTimer()
		require.Contains(b, d.Install("destroy", "cluster").OK(b), "Uninstallation complete!")
	}
}
