//go:build e2e

package digitalocean

import (
	"strings"
	"testing"

	"github.com/digitalocean/godo"
	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/oceanrig"
)

const usersVPC = "00000000-0000-4000-8000-000000000001"

// furnish gives the account a VPC, an image and a record of the user's.
func furnish(c *oceanrig.Cloud) {
	c.With(func(s *oceanrig.State) {
		s.VPCs = append(s.VPCs, &godo.VPC{ID: usersVPC, URN: "do:vpc:" + usersVPC, Name: "mine", RegionSlug: "fra1", IPRange: "10.20.0.0/20", Default: true})
		s.Images = append(s.Images, &godo.Image{ID: 7, Name: "my flatcar", Status: "available", Regions: []string{"fra1"}, MinDiskSize: 30})
		s.Records["example.com"] = append(s.Records["example.com"], &godo.DomainRecord{ID: 1, Type: "A", Name: "www.demo", Data: "192.0.2.1"})
		s.Records["example.org"] = nil
	})
}

func with(settings string) string {
	return strings.Replace(config(1, 1), "region: fra1", "region: fra1, "+settings, 1)
}

func TestDryRunGivesThePrice(t *testing.T) {
	t.Parallel()
	c := oceanrig.Start(t)
	output := newDir(t, c, strings.Replace(config(3, 2), "name: worker,", "name: worker, platform: {digitalocean: {size: s-4vcpu-8gb}},", 1)).
		Install("create", "cluster", "--dry-run").OK(t)
	assert.Contains(t, output, "The 5 droplets cost $168.00 a month")
	assert.Contains(t, output, "image openshift-install-flatcar-stable-fra1")
	assert.Empty(t, c.Census())
}

func TestPreflightRefuses(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ config, env, want string }{
		"no token":        {config(1, 1), "DIGITALOCEAN_TOKEN=", "set DIGITALOCEAN_TOKEN"},
		"a wrong token":   {config(1, 1), "DIGITALOCEAN_TOKEN=wrong", "Unable to authenticate you"},
		"too many":        {config(3, 7), "", "needs 11 more droplets, and the account has 0 of the 10"},
		"a region":        {strings.Replace(config(1, 1), "fra1", "fra9", 1), "", "there is no region fra9"},
		"a domain":        {strings.Replace(config(1, 1), "example.com", "example.net", 1), "", "has no domain example.net"},
		"a size":          {with("defaultMachinePlatform: {size: s-9vcpu}"), "", "does not offer the size s-9vcpu"},
		"a small master":  {with("defaultMachinePlatform: {size: s-1vcpu-1gb}"), "", "a master needs 2048"},
		"a small disk":    {with("defaultMachinePlatform: {size: s-1vcpu-1gb, image: 7}"), "", "has a disk of 25 GB, and the image needs 30"},
		"an image":        {with("defaultMachinePlatform: {image: other}"), "", `has 0 images "other" in fra1`},
		"a VPC":           {with("vpcUUID: 00000000-0000-4000-8000-000000000002"), "", "looking up the VPC"},
		"a taken range":   {config(1, 1) + "networking: {machineNetwork: [{cidr: 10.20.1.0/24}]}", "", "overlaps the VPC mine"},
		"the VPC's range": {with("vpcUUID: "+usersVPC) + "networking: {machineNetwork: [{cidr: 10.21.0.0/24}]}", "", "the VPC has the range 10.20.0.0/20"},
	} {
		t.Run(name, func(t *testing.T) {
			c := oceanrig.Start(t)
			furnish(c)
			before, d := c.Census(), newDir(t, c, test.config)
			create := d.In(t)
			create.Env = append(c.Env(), strings.Fields(test.env)...)
			result := create.Install("create", "cluster", "--timeout", "10s")
			assert.NotZero(t, result.Code)
			assert.Contains(t, result.Output, test.want)
			assert.Equal(t, before, c.Census())
		})
	}
}

func TestAFailedImportIsNamed(t *testing.T) {
	t.Parallel()
	c := oceanrig.Start(t)
	d := newDir(t, c, config(1, 1))
	d.Env = append(d.Env, "OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE=https://images.example/page.html")
	assert.Contains(t, d.Install("create", "cluster").Output, "could not import it: The file is no disk image")
}

func TestDestroySparesWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	c := oceanrig.Start(t)
	furnish(c)
	before := c.Census()
	first := newDir(t, c, with("vpcUUID: "+usersVPC+", tags: [team:web], defaultMachinePlatform: {image: my flatcar}"))
	provision(t, first)
	c.With(func(s *oceanrig.State) {
		for _, d := range s.Droplets {
			assert.Equal(t, []any{usersVPC, 7, "team:web"}, []any{d.VPCUUID, d.Image.ID, d.Tags[2]})
			assert.NotContains(t, d.UserData, oceanrig.Token)
		}
	})
	assert.Contains(t, newDir(t, c, config(1, 1)).Install("create", "cluster").Output, "belong to the cluster "+first.InfraID())

	second := newDir(t, c, strings.Replace(config(1, 1), "example.com", "example.org", 1))
	provision(t, second)
	listed := first.Install("list", "clusters", "--platform", "digitalocean").OK(t)
	assert.Contains(t, listed, first.InfraID())
	assert.Contains(t, listed, second.InfraID())
	assert.Equal(t, 1, harness.Shell(`grep -r "$1" "$2"`, oceanrig.Token, first.Path).Code, "the token is in no file")

	// Someone has pointed a name elsewhere, and has a firewall of their own on the cluster's tag.
	c.With(func(s *oceanrig.State) {
		for _, r := range s.Records["example.com"] {
			if r.Name == "*.apps.demo" {
				r.Data = "192.0.2.2"
			}
		}
		s.Firewalls = append(s.Firewalls, &godo.Firewall{ID: usersVPC, Name: "mine", Status: "succeeded", Tags: s.Firewalls[0].Tags, Created: s.Firewalls[0].Created, PendingChanges: []godo.PendingChange{}})
	})
	ofSecond := append(containing(c, second.InfraID()), containing(c, "example.org")...)
	destroy(t, newDir(t, c, ""), "--platform", "digitalocean", "--infra-id", first.InfraID())
	assert.Subset(t, c.Census(), ofSecond)

	// Only metadata.json is left of the second directory.
	bare := newDir(t, c, "")
	bare.Write("metadata.json", second.Read("metadata.json"))
	destroy(t, bare)
	assert.ElementsMatch(t, append(before, "firewall mine", "record *.apps.demo.example.com 192.0.2.2", "tag team:web", spared[1]), c.Census())
}

func BenchmarkDestroy(b *testing.B) {
	c := oceanrig.Start(b)
	for b.Loop() {
		b.StopTimer()
		d := newDir(b, c, config(3, 3))
		provision(b, d)
		b.StartTimer()
		destroy(b, d)
	}
}

func TestWizard(t *testing.T) {
	t.Parallel()
	c := oceanrig.Start(t)
	furnish(c)
	w := newDir(t, c, "").StartWizard()
	w.Choose("Platform", "digitalocean")
	w.Choose("Region", "fra1")
	w.Choose("Base Domain", "example.org")
	written := w.Finish("demo")
	assert.Contains(t, written, "baseDomain: example.org\n")
	assert.Contains(t, written, "region: fra1\n")
}
