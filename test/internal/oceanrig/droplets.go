package oceanrig

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/digitalocean/godo"
)

// Droplet is godo's, with the fields that the API gives even when they are empty.
type Droplet struct {
	godo.Droplet
	Locked      bool  `json:"locked"`
	BackupIDs   []int `json:"backup_ids"`
	SnapshotIDs []int `json:"snapshot_ids"`
	// The API gives null here, which its description does not allow.
	NextBackupWindow godo.BackupWindow `json:"next_backup_window"`
	UserData         string            `json:"-"`
	busy             bool
}

// dropletRequest has the two fields that godo can write and not read.
type dropletRequest struct {
	godo.DropletCreateRequest
	Image   int   `json:"image"`
	SSHKeys []int `json:"ssh_keys"`
}

func (c *Cloud) serveDroplets() {
	named := func(r *http.Request) func(*Droplet) bool {
		id := r.PathValue("droplet_id")
		return func(d *Droplet) bool { return strconv.Itoa(d.ID) == id }
	}
	// act has a droplet make a change, unless it is busy with another.
	act := func(r *http.Request, answer reply, change func(*Droplet)) reply {
		d := find(c.Droplets, named(r))
		if d == nil {
			return notFound
		} else if d.busy {
			return unprocessable("Droplet already has a pending event.")
		}
		d.busy = true
		c.after(actionTime, func() { d.busy = false; change(d) })
		return answer
	}
	list(c, "/v2/droplets", "droplets", func(r *http.Request) []*Droplet {
		tag, name := r.URL.Query().Get("tag_name"), r.URL.Query().Get("name")
		return slices.DeleteFunc(slices.Clone(c.Droplets), func(d *Droplet) bool {
			return tag != "" && !slices.Contains(d.Tags, tag) || name != "" && d.Name != name
		})
	}, func(d *Droplet) string { return strconv.Itoa(d.ID) })
	serve(c, "GET /v2/droplets/{droplet_id}", func(r *http.Request, _ struct{}) reply { return get("droplet", c.Droplets, named(r)) })
	serve(c, "POST /v2/droplets", c.createDroplet)
	serve(c, "DELETE /v2/droplets/{droplet_id}", func(r *http.Request, _ struct{}) reply {
		return act(r, noContent, func(d *Droplet) {
			remove(&c.Droplets, func(other *Droplet) bool { return other == d })
			c.leave(d.VPCUUID, d.URN())
		})
	})
	serve(c, "POST /v2/droplets/{droplet_id}/actions", func(r *http.Request, body struct{ Type string }) reply {
		status := map[string]string{"power_on": "active", "power_off": "off", "shutdown": "off"}[body.Type]
		action := godo.Action{ID: 1, Status: "in-progress", Type: body.Type, StartedAt: &godo.Timestamp{}, Region: region, RegionSlug: Region}
		return act(r, one(http.StatusCreated, "action", action), func(d *Droplet) { d.Status = status })
	})
}

func (c *Cloud) createDroplet(_ *http.Request, body dropletRequest) reply {
	image := find(c.Images, func(i *godo.Image) bool {
		return i.ID == body.Image && i.Status == "available" && slices.Contains(i.Regions, body.Region)
	})
	size := find(sizes, func(s *godo.Size) bool { return s.Slug == body.Size })
	switch {
	case image == nil || size == nil || c.vpc(body.VPCUUID) == nil:
		return unprocessable("The image, the size or the VPC is not available in this region")
	case len(body.SSHKeys) == 0 || find(c.Keys, func(k *godo.Key) bool { return k.ID == body.SSHKeys[0] }) == nil:
		return unprocessable("The image for this droplet does not use root passwords, please use an SSH key.")
	case len(body.UserData) > 64<<10 || body.IPv6:
		return unprocessable("The user data is too long, or IPv6 is asked of a custom image")
	case len(c.Droplets) >= c.DropletLimit:
		return unprocessable("Creating this droplet will exceed your droplet limit")
	}
	for _, tag := range body.Tags {
		c.addTag(tag)
	}
	d := &Droplet{UserData: body.UserData, BackupIDs: []int{}, SnapshotIDs: []int{}, busy: true, Droplet: godo.Droplet{
		Name: body.Name, Memory: size.Memory, Vcpus: size.Vcpus, Disk: size.Disk, Region: region, Image: image, Size: size, SizeSlug: size.Slug, Status: "new",
		Created: now(), Tags: body.Tags, VPCUUID: body.VPCUUID, Features: []string{"private_networking"}, Networks: &godo.Networks{}, VolumeIDs: []string{},
	}}
	if guards := c.firewallsOf(d); len(guards) == 0 || slices.ContainsFunc(guards, func(f *godo.Firewall) bool { return f.Status != "succeeded" }) {
		c.t.Errorf("the droplet %s boots before its firewalls are in force", d.Name)
	}
	d.ID, _ = c.newID()
	public, private := c.addresses(d.VPCUUID)
	c.Droplets, c.Members[d.VPCUUID] = append(c.Droplets, d), append(c.Members[d.VPCUUID], d.URN())
	c.after(actionTime, func() {
		d.busy, d.Status = false, "active"
		d.Networks = &godo.Networks{V4: []godo.NetworkV4{{IPAddress: public, Type: "public"}, {IPAddress: private, Type: "private"}}}
	})
	answer := one(http.StatusAccepted, "droplet", d)
	answer.body["links"] = godo.Links{}
	return answer
}

func (c *Cloud) firewallsOf(d *Droplet) []*godo.Firewall {
	return slices.DeleteFunc(slices.Clone(c.Firewalls), func(f *godo.Firewall) bool { return !d.hasAny(f.Tags) })
}

func (d *Droplet) hasAny(tags []string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(d.Tags, tag) })
}
