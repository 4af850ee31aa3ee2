//go:build e2e

// Package gcp runs the built binary, with the real OpenTofu and provider, against a stand-in for Google Cloud.
package gcp

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/gcprig"
	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	hostProject = "example-host"
	ownVPC      = "projectID: example-project, region: us-east1"
	sharedVPC   = ownVPC + ", networkProjectID: example-host, network: shared, controlPlaneSubnet: control, computeSubnet: compute"
	// longName gives the longest infra ID.
	longName = "a-cluster-with-a-very-long-name"
)

func config(name, platform string, masters, workers int) string {
	return fmt.Sprintf(`apiVersion: v1
baseDomain: example.com
metadata: {name: %s}
platform: {gcp: {%s}}
controlPlane: {replicas: %d}
compute: [{name: worker, replicas: %d}]
`, name, platform, masters, workers)
}

// documented returns the permissions of the sections of docs/gcp-permissions.md that contain one of the texts.
func documented(t testing.TB, texts ...string) (permissions []string) {
	page, err := os.ReadFile("../../docs/gcp-permissions.md")
	require.NoError(t, err)
	for _, section := range strings.Split(string(page), "\n### ")[1:] {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(section, text) }) {
			permissions = append(permissions, regexp.MustCompile(`(?m)^\w+\.\w+\.\w+$`).FindAllString(section, -1)...)
		}
	}
	return permissions
}

// newProject has a public zone.
func newProject(t testing.TB) *gcprig.Cloud {
	c := gcprig.Start(t)
	c.AddProject(gcprig.Project)
	c.Grant(gcprig.Project, documented(t, "In "))
	c.Add("dns/projects/example-project/managedZones", `{"name": "public", "dnsName": "example.com."}`)
	return c
}

// newSharedVPC has a host project with a network, its NAT, a rule and the public zone.
func newSharedVPC(t testing.TB) *gcprig.Cloud {
	c := gcprig.Start(t)
	c.AddProject(gcprig.Project)
	c.AddProject(hostProject)
	c.Grant(gcprig.Project, documented(t, "In the cluster's project.", "In either"))
	c.Grant(hostProject, documented(t, "In the host project", "In either"))
	const host = "projects/example-host/"
	c.Add(host+"global/networks/shared", `{}`)
	c.Add(host+"regions/us-east1/subnetworks/control", `{"network": "global/networks/shared", "ipCidrRange": "10.0.1.0/24"}`)
	c.Add(host+"regions/us-east1/subnetworks/compute", `{"network": "global/networks/shared", "ipCidrRange": "10.0.2.0/24"}`)
	c.Add(host+"regions/us-east1/routers/shared", `{"network": "global/networks/shared", "nats": [
		{"name": "control", "subnetworks": [{"name": "regions/us-east1/subnetworks/control"}]},
		{"name": "compute", "subnetworks": [{"name": "regions/us-east1/subnetworks/compute"}]}]}`)
	c.Add(host+"global/firewalls/theirs", `{"network": "global/networks/shared", "targetTags": ["theirs"], "allowed": [{"IPProtocol": "tcp"}]}`)
	c.Add("dns/"+host+"managedZones", `{"name": "public", "dnsName": "example.com."}`)
	return c
}

func newDir(t testing.TB, c *gcprig.Cloud, config string) *harness.Dir {
	d := harness.NewDir(t, config)
	d.Env = c.Env()
	return d
}

// provision runs `create cluster` until it waits for the machines.
func provision(t testing.TB, d *harness.Dir) string {
	t.Helper()
	_ = os.Remove(d.Join("outputs.json"))
	job := d.Start("create", "cluster")
	result := job.StopWhen(os.Interrupt, func() bool { _, err := os.Stat(d.Join("outputs.json")); return err == nil })
	require.FileExists(t, d.Join("outputs.json"), result.Output)
	return result.Output
}

// assertCensus shows only the lines that differ.
func assertCensus(t testing.TB, want []string, c *gcprig.Cloud) {
	t.Helper()
	harness.AssertSameSetup(t, want, c.Census())
}

func destroy(t testing.TB, d *harness.Dir, flags ...string) {
	t.Helper()
	output := d.Install(append([]string{"destroy", "cluster"}, flags...)...).OK(t)
	assert.Contains(t, output, "Uninstallation complete!")
	t.Log(regexp.MustCompile(`Time elapsed.*`).FindString(output))
}
