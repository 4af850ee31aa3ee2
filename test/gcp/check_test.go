//go:build e2e

package gcp

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/gcprig"
)

func TestPreflightRefuses(t *testing.T) {
	t.Parallel()
	plain := config("demo", ownVPC, 3, 3)
	pool := func(settings string) string {
		return strings.Replace(plain, "name: worker,", "name: worker, platform: {gcp: {"+settings+"}},", 1)
	}
	for name, test := range map[string]struct {
		config  string
		prepare func(*gcprig.Cloud)
		want    string
	}{
		"an API": {plain, func(c *gcprig.Cloud) { c.Remove("serviceusage/projects/example-project/services/sts.googleapis.com") },
			"gcloud services enable --project example-project sts.googleapis.com"},
		"a permission": {plain, func(c *gcprig.Cloud) {
			c.Grant(gcprig.Project, slices.DeleteFunc(documented(t, "In "), func(p string) bool { return p == "compute.routers.delete" }))
		}, "give them: compute.routers.delete"},
		"a region":        {strings.Replace(plain, "us-east1", "us-east99", 1), nil, "looking up the zones of us-east99"},
		"a zone":          {pool("type: n2-standard-2, zones: [us-east1-a]"), nil, "us-east1 has no zone us-east1-a; choose among us-east1-ai1a, us-east1-b, us-east1-c, us-east1-d"},
		"a type":          {pool("type: n9-standard-2, zones: [us-east1-b]"), nil, "us-east1-b does not offer the machine type n9-standard-2"},
		"an architecture": {pool("type: t2a-standard-2"), nil, "is ARM64"},
		"an accelerator":  {pool("type: n1-standard-2, accelerators: [{type: nvidia-tesla-t4, count: 1}]"), nil, "us-east1-b does not offer the accelerator"},
		"an image":        {pool("osImage: {project: example-project, name: mine}"), nil, "looking up the image projects/example-project/global/images/mine"},
		"CPUs":            {config("demo", ownVPC, 3, 10), nil, "needs 26 more of the quota N2_CPUS, and the region us-east1 has 24 of 24 left"},
		"disks":           {pool("osDisk: {diskSizeGB: 200}"), nil, "needs 792 more of the quota SSD_TOTAL_GB"},
		"a public zone":   {strings.Replace(plain, "example.com", "example.org", 1), nil, "has no public zone for example.org"},
		"a record": {plain, func(c *gcprig.Cloud) {
			c.Add("dns/projects/example-project/managedZones/public/rrsets", `{"name": "api.demo.example.com.", "type": "CNAME", "rrdatas": ["x.example."]}`)
		}, "already has a record api.demo.example.com."},
		"a subnet's range": {config("demo", ownVPC+", network: mine, controlPlaneSubnet: far, computeSubnet: far", 1, 1), func(c *gcprig.Cloud) {
			c.Add("projects/example-project/global/networks/mine", `{}`)
			c.Add("projects/example-project/regions/us-east1/subnetworks/far", `{"network": "global/networks/mine", "ipCidrRange": "10.9.0.0/24"}`)
		}, "has the range 10.9.0.0/24; add that to networking.machineNetwork"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newProject(t)
			if test.prepare != nil {
				test.prepare(c)
			}
			before := c.Census()
			result := newDir(t, c, test.config).Install("create", "cluster", "--timeout", "10s")
			assert.NotZero(t, result.Code)
			assert.Contains(t, result.Output, test.want)
			assertCensus(t, before, c)
		})
	}
}

func TestWizard(t *testing.T) {
	t.Parallel()
	c := newProject(t)
	c.Add("dns/projects/example-project/managedZones", `{"name": "hidden", "dnsName": "a.example.org.", "visibility": "private"}`)
	c.Add("dns/projects/example-project/managedZones", `{"name": "second", "dnsName": "example.org."}`)
	w := newDir(t, c, "").StartWizard()
	w.Choose("Platform", "gcp")
	w.Type("Project ID", "example-project")
	w.Choose("Region", "us-east1")
	w.Choose("Base Domain", "example.org")
	written := w.Finish("demo")
	for _, line := range []string{"baseDomain: example.org\n", "projectID: example-project\n", "region: us-east1\n"} {
		assert.Contains(t, written, line)
	}
}
