package oceanrig

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/digitalocean/godo"
	"golang.org/x/crypto/ssh"
)

var (
	region = &godo.Region{Slug: Region, Name: "Frankfurt 1", Available: true, Sizes: []string{"s-2vcpu-4gb"}, Features: []string{"metadata"}}
	sizes  = []*godo.Size{
		newSize("s-1vcpu-1gb", 1024, 25, 6), newSize("s-1vcpu-2gb", 2048, 50, 12), newSize("s-2vcpu-4gb", 4096, 80, 24), newSize("s-4vcpu-8gb", 8192, 160, 48),
	}
)

func newSize(slug string, memory, disk int, price float64) *godo.Size {
	return &godo.Size{
		Slug: slug, Memory: memory, Vcpus: 1, Disk: disk, PriceMonthly: price, PriceHourly: price / 672, Transfer: 1,
		Regions: []string{Region}, Available: true, Description: "Basic",
	}
}

func find[T any](items []*T, is func(*T) bool) *T {
	if n := slices.IndexFunc(items, is); n >= 0 {
		return items[n]
	}
	return nil
}

// remove answers a DELETE.
func remove[T any](items *[]*T, is func(*T) bool) reply {
	if find(*items, is) == nil {
		return notFound
	}
	*items = slices.DeleteFunc(*items, is)
	return noContent
}

func get[T any](key string, items []*T, is func(*T) bool) reply {
	if item := find(items, is); item != nil {
		return one(http.StatusOK, key, item)
	}
	return notFound
}

func alwaysListed[T any](T) string { return "" }

func (c *Cloud) serveAccount() {
	serve(c, "GET /v2/account", func(*http.Request, struct{}) reply {
		return one(http.StatusOK, "account", godo.Account{
			DropletLimit: c.DropletLimit, FloatingIPLimit: 3, Email: "user@example.com", UUID: "1", EmailVerified: true, Status: "active", StatusMessage: " ",
		})
	})
	list(c, "/v2/regions", "regions", func(*http.Request) []*godo.Region { return []*godo.Region{region} }, alwaysListed)
	list(c, "/v2/sizes", "sizes", func(*http.Request) []*godo.Size { return sizes }, alwaysListed)
	c.serveKeysAndTags()
	c.serveImages()
	c.serveDomains()
}

func (c *Cloud) serveKeysAndTags() {
	list(c, "/v2/account/keys", "ssh_keys", func(*http.Request) []*godo.Key { return c.Keys }, func(k *godo.Key) string { return strconv.Itoa(k.ID) })
	serve(c, "POST /v2/account/keys", func(_ *http.Request, body godo.KeyCreateRequest) reply {
		public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(body.PublicKey))
		if err != nil || find(c.Keys, func(k *godo.Key) bool { return k.PublicKey == body.PublicKey }) != nil {
			return unprocessable("The SSH key is not valid, or is already in use on your account")
		}
		key := &godo.Key{Name: body.Name, PublicKey: body.PublicKey, Fingerprint: ssh.FingerprintLegacyMD5(public)}
		key.ID, _ = c.newID()
		c.Keys = append(c.Keys, key)
		return one(http.StatusCreated, "ssh_key", key)
	})
	serve(c, "DELETE /v2/account/keys/{ssh_key_identifier}", func(r *http.Request, _ struct{}) reply {
		return remove(&c.Keys, func(k *godo.Key) bool { return strconv.Itoa(k.ID) == r.PathValue("ssh_key_identifier") })
	})
	list(c, "/v2/tags", "tags", func(*http.Request) []*godo.Tag { return c.Tags }, alwaysListed)
	serve(c, "POST /v2/tags", func(_ *http.Request, body godo.TagCreateRequest) reply {
		return one(http.StatusCreated, "tag", c.addTag(body.Name))
	})
	serve(c, "DELETE /v2/tags/{tag_id}", func(r *http.Request, _ struct{}) reply {
		return remove(&c.Tags, func(t *godo.Tag) bool { return t.Name == r.PathValue("tag_id") })
	})
}

func (c *Cloud) hasTag(name string) bool {
	return find(c.Tags, func(t *godo.Tag) bool { return t.Name == name }) != nil
}

func (c *Cloud) addTag(name string) godo.Tag {
	if !c.hasTag(name) {
		c.Tags = append(c.Tags, &godo.Tag{Name: name})
	}
	return godo.Tag{Name: name}
}

func (c *Cloud) serveImages() {
	list(c, "/v2/images", "images", func(*http.Request) []*godo.Image { return c.Images }, func(i *godo.Image) string { return strconv.Itoa(i.ID) })
	serve(c, "GET /v2/images/{image_id}", func(r *http.Request, _ struct{}) reply {
		return get("image", c.Images, func(i *godo.Image) bool { return strconv.Itoa(i.ID) == r.PathValue("image_id") })
	})
	serve(c, "POST /v2/images", func(_ *http.Request, body godo.CustomImageCreateRequest) reply {
		image := &godo.Image{Name: body.Name, Description: body.Description, Distribution: body.Distribution, Type: "custom", Status: "NEW", Created: now()}
		image.ID, _ = c.newID()
		c.Images = append(c.Images, image)
		c.after(2*actionTime, func() {
			if image.Status, image.Regions, image.MinDiskSize = "available", []string{body.Region}, 9; !strings.HasSuffix(body.Url, ".bin.bz2") {
				image.Status, image.ErrorMessage = "deleted", "The file is no disk image"
			}
		})
		return one(http.StatusAccepted, "image", image)
	})
}

func (c *Cloud) serveDomains() {
	list(c, "/v2/domains", "domains", func(*http.Request) (all []godo.Domain) {
		for _, name := range slices.Sorted(maps.Keys(c.Records)) {
			all = append(all, godo.Domain{Name: name, TTL: 1800})
		}
		return all
	}, alwaysListed)
	const records = "/v2/domains/{domain_name}/records"
	list(c, records, "domain_records", func(r *http.Request) []*godo.DomainRecord { return c.Records[r.PathValue("domain_name")] },
		func(r *godo.DomainRecord) string { return strconv.Itoa(r.ID) })
	serve(c, "POST "+records, func(r *http.Request, body godo.DomainRecordEditRequest) reply {
		all, exists := c.Records[r.PathValue("domain_name")]
		if !exists {
			return notFound
		} else if body.TTL < 30 || body.Data == "" {
			return unprocessable("A record needs data, and a TTL of at least 30")
		}
		record := &godo.DomainRecord{Type: body.Type, Name: body.Name, Data: body.Data, TTL: body.TTL}
		record.ID, _ = c.newID()
		c.Records[r.PathValue("domain_name")] = append(all, record)
		return one(http.StatusCreated, "domain_record", record)
	})
	serve(c, "DELETE "+records+"/{domain_record_id}", func(r *http.Request, _ struct{}) reply {
		all := c.Records[r.PathValue("domain_name")]
		answer := remove(&all, func(record *godo.DomainRecord) bool {
			return strconv.Itoa(record.ID) == r.PathValue("domain_record_id")
		})
		c.Records[r.PathValue("domain_name")] = all
		return answer
	})
}
