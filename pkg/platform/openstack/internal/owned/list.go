package owned

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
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

	// Failed is set on a server that Nova gave up on before it ever ran, and Busy on one that Nova is acting on.
	Failed, Busy bool
	// These are a port's. Device is the ID of what uses it.
	Device         string
	Address        netip.Addr
	SecurityGroups []string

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

// Named keeps the items of a name.
func (items Items) Named(name string) Items {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return item.Name != name })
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
	return list(ctx, c, collections(c, trunks))
}

// ListMachines is List for servers and ports alone.
func ListMachines(ctx context.Context, c *cloud.Cloud) (Items, error) {
	return list(ctx, c, slices.DeleteFunc(collections(c, false), func(from collection) bool { return from.kind != Server && from.kind != Port }))
}

func list(ctx context.Context, c *cloud.Cloud, all []collection) (Items, error) {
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
	items := slices.Concat(found...)
	// A server goes by its port's name, so that one that was renamed is not taken for lost.
	for _, port := range items.Of(Port) {
		if i := slices.IndexFunc(items, func(item Item) bool { return item.Kind == Server && item.ID == port.Device }); i >= 0 {
			items[i].Name = port.Name
		}
	}
	return items, nil
}
