package owned

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/pagination"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
)

// Kind is a kind of resource, as the log names it.
type Kind string

// The kinds that a cluster has.
const (
	Server        Kind = "server"
	ServerGroup   Kind = "server group"
	Volume        Kind = "volume"
	Image         Kind = "image"
	FloatingIP    Kind = "floating IP"
	Trunk         Kind = "trunk"
	Port          Kind = "port"
	Router        Kind = "router"
	Subnet        Kind = "subnet"
	Network       Kind = "network"
	SecurityGroup Kind = "security group"
)

// Item is a resource that has a mark.
type Item struct {
	Kind             Kind
	ID, Name, Status string
	Mark             Mark
	// Created is zero for a server group.
	Created time.Time

	from collection
}

// Items is a listing.
type Items []Item

// With keeps the items that have all the tags.
func (items Items) With(tags ...string) Items {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !item.Mark.Has(tags...) })
}

// Of keeps the items of a kind.
func (items Items) Of(kind Kind) Items {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return item.Kind != kind })
}

// Has reports whether there is an item of a kind and a name.
func (items Items) Has(kind Kind, name string) bool {
	return slices.ContainsFunc(items, func(item Item) bool { return item.Kind == kind && item.Name == name })
}

// collection is where an API keeps a kind.
type collection struct {
	kind Kind
	// order is the kind's place in the order of deletion.
	order  int
	client *gophercloud.ServiceClient
	path   string
	// query follows the path in a listing, whose answer has the items under key.
	query, key string
}

func collections(c *cloud.Cloud, trunks bool) []collection {
	// An administrator would be shown every project's.
	own := "?project_id=" + url.QueryEscape(c.ProjectID)
	all := []collection{
		{Server, 0, c.Compute, "servers", "/detail", "servers"},
		{ServerGroup, 1, c.Compute, "os-server-groups", "", "server_groups"},
		{Image, 1, c.Image, "images", "", "images"},
		{FloatingIP, 1, c.Network, "floatingips", own, "floatingips"},
		{Port, 2, c.Network, "ports", own, "ports"},
		{Router, 3, c.Network, "routers", own, "routers"},
		{SecurityGroup, 4, c.Network, "security-groups", own, "security_groups"},
		{Subnet, 4, c.Network, "subnets", own, "subnets"},
		{Network, 5, c.Network, "networks", own, "networks"},
	}
	if trunks {
		all = append(all, collection{Trunk, 1, c.Network, "trunks", own, "trunks"})
	}
	if c.Volume != nil {
		all = append(all, collection{Volume, 1, c.Volume, "volumes", "/detail", "volumes"})
	}
	return all
}

// List returns everything in the project that has a tag or a label. It asks for no tag:
// an API that does not know a filter ignores it, and no filter finds a label.
func List(ctx context.Context, c *cloud.Cloud) (Items, error) {
	trunks, err := c.HasTrunks(ctx)
	if err != nil {
		return nil, err
	}
	all := collections(c, trunks)
	found := make([]Items, len(all))
	group, ctx := errgroup.WithContext(ctx)
	for i, from := range all {
		group.Go(func() (err error) {
			found[i], err = cloud.All(ctx, string(from.kind)+"s", from.pager(c), from.extract)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

func (from collection) pager(c *cloud.Cloud) pagination.Pager {
	if from.kind == Image {
		return images.List(from.client, images.ListOpts{Owner: c.ProjectID})
	}
	return pagination.NewPager(from.client, from.client.ServiceURL(from.path)+from.query, func(result pagination.PageResult) pagination.Page {
		return page{pagination.LinkedPageBase{PageResult: result}, from.key}
	})
}

// record has what the APIs say of a resource, each using some of the fields.
type record struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Address     string   `json:"floating_ip_address"`
	Description string   `json:"description"`
	Status      string   `json:"status"`
	Tags        []string `json:"tags"`
	Created     string   `json:"created"`
	CreatedAt   string   `json:"created_at"`
}

func (from collection) extract(p pagination.Page) ([]Item, error) {
	var records []record
	if found, err := field(p, from.key, &records); err != nil || !found {
		return nil, cmp.Or(err, fmt.Errorf("the answer has no %q", from.key))
	}
	var items []Item
	for _, r := range records {
		label := r.Description
		if from.kind == ServerGroup {
			label = r.Name
		}
		if mark := slices.Concat(r.Tags, parseLabel(label)); len(mark) > 0 {
			items = append(items, Item{
				Kind: from.kind, ID: r.ID, Name: cmp.Or(r.Name, r.Address, r.ID), Status: r.Status,
				Mark: mark, Created: parseTime(cmp.Or(r.Created, r.CreatedAt)), from: from,
			})
		}
	}
	return items, nil
}

// parseTime reads to the second: all the APIs use UTC, but not all say so.
func parseTime(text string) time.Time {
	const layout = "2006-01-02T15:04:05"
	t, _ := time.Parse(layout, text[:min(len(text), len(layout))]) // zero stands for unknown
	return t
}

// page is a page of Nova, Neutron or Cinder. Gophercloud's own do not all lead to the next.
type page struct {
	pagination.LinkedPageBase
	key string
}

// IsEmpty leaves it to the links to end a listing.
func (page) IsEmpty() (bool, error) { return false, nil }

func (p page) NextPageURL() (string, error) {
	var links []gophercloud.Link
	if _, err := field(p, p.key+"_links", &links); err != nil {
		return "", err
	}
	return gophercloud.ExtractNextURL(links)
}

func field[T any](p pagination.Page, key string, value *T) (found bool, err error) {
	var fields map[string]json.RawMessage
	if err := (gophercloud.Result{Body: p.GetBody()}).ExtractInto(&fields); err != nil || fields[key] == nil {
		return false, err
	}
	return true, json.Unmarshal(fields[key], value)
}
