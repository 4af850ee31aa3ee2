package account

import (
	"context"
	"fmt"
	"slices"

	"github.com/digitalocean/godo"
	"golang.org/x/sync/errgroup"
)

// Inventory is what a cluster owns.
type Inventory struct {
	Marks     Marks
	Droplets  []godo.Droplet
	Balancers []godo.LoadBalancer
	Firewalls []godo.Firewall
	VPCs      []*godo.VPC
	Keys      []godo.Key
	Tags      []godo.Tag
	// Names may be another's.
	Names Names
}

// TakeInventory lists a cluster. Without its domain, it looks into all of the account's.
func (a Account) TakeInventory(ctx context.Context, m Marks, domain string) (Inventory, error) {
	i := Inventory{Marks: m}
	var group errgroup.Group
	group.Go(func() (err error) { i.Droplets, err = a.OwnDroplets(ctx, m); return err })
	keep(ctx, &group, &i.Balancers, a.LoadBalancers.List, func(b godo.LoadBalancer) bool { return b.Name == m.Name() })
	keep(ctx, &group, &i.Firewalls, a.Firewalls.List, func(f godo.Firewall) bool {
		return slices.Contains([]string{m.Firewall(Node), m.Firewall(Master), m.Firewall(Bootstrap)}, f.Name)
	})
	keep(ctx, &group, &i.VPCs, a.VPCs.List, func(v *godo.VPC) bool { return v.Name == m.Name() && v.Description == VPCDescription })
	keep(ctx, &group, &i.Keys, a.Keys.List, func(k godo.Key) bool { return k.Name == m.Name() })
	keep(ctx, &group, &i.Tags, a.Tags.List, func(t godo.Tag) bool { return slices.Contains(m.Tags(), t.Name) })
	group.Go(func() (err error) {
		if domain == "" {
			i.Names, err = a.findClaim(ctx, m)
		} else {
			i.Names, err = a.FindNames(ctx, domain)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return i, fmt.Errorf("listing the resources on DigitalOcean: %w", err)
	}
	return i, nil
}

func keep[T any](ctx context.Context, group *errgroup.Group, into *[]T, list func(context.Context, *godo.ListOptions) ([]T, *godo.Response, error), isOwn func(T) bool) {
	group.Go(func() error {
		all, err := All(ctx, list)
		*into = slices.DeleteFunc(all, func(item T) bool { return !isOwn(item) })
		return err
	})
}

// OwnDroplets lists all that have the cluster's tag.
func (a Account) OwnDroplets(ctx context.Context, m Marks) ([]godo.Droplet, error) {
	return All(ctx, func(ctx context.Context, o *godo.ListOptions) ([]godo.Droplet, *godo.Response, error) {
		return a.Droplets.ListByTag(ctx, m.Tag(Node), o)
	})
}

// Has reports whether a droplet has a role.
func (m Marks) Has(d godo.Droplet, role string) bool { return slices.Contains(d.Tags, m.Tag(role)) }

// PrivateAddress is empty while the droplet has none.
func PrivateAddress(d godo.Droplet) string {
	address, _ := d.PrivateIPv4()
	return address
}
