package account

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/digitalocean/godo"

	"github.com/installer/installer/pkg/platform"
)

// The order of deletion. Records go first, before the addresses that they lead to are given to someone else,
// firewalls after the droplets that they guard, and tags last, as `list clusters` finds a cluster by them.
const (
	machineOrder = iota + 1
	networkOrder
	claimOrder
	tagOrder
)

// Resources says how to delete an inventory.
func (a Account) Resources(i Inventory) []platform.Resource {
	all := a.records(i)
	add := func(kind, name string, order int, bootstrap bool, remove func(context.Context) error) {
		all = append(all, platform.Resource{Kind: kind, Name: name, Order: order, Bootstrap: bootstrap, Delete: remove})
	}
	for _, d := range i.Droplets {
		add("droplet", d.Name, machineOrder, i.Marks.Has(d, Bootstrap), func(ctx context.Context) error { return a.DeleteDroplet(ctx, d) })
	}
	for _, b := range i.Balancers {
		add("balancer", b.Name, machineOrder, false, func(ctx context.Context) error {
			if err := deleted(a.LoadBalancers.Delete(ctx, b.ID)); err != nil {
				return err
			}
			return awaitGone(ctx, func() (*godo.LoadBalancer, *godo.Response, error) { return a.LoadBalancers.Get(ctx, b.ID) })
		})
	}
	for _, f := range i.Firewalls {
		add("firewall", f.Name, networkOrder, f.Name == i.Marks.Firewall(Bootstrap), func(ctx context.Context) error { return deleted(a.Firewalls.Delete(ctx, f.ID)) })
	}
	for _, k := range i.Keys {
		add("SSH key", k.Name, networkOrder, false, func(ctx context.Context) error { return deleted(a.Keys.DeleteByID(ctx, k.ID)) })
	}
	for _, v := range i.VPCs {
		// The user may have made it the region's default, which no one can delete.
		if !v.Default {
			add("VPC", v.Name, networkOrder, false, func(ctx context.Context) error { return a.deleteVPC(ctx, v.ID) })
		}
	}
	for _, t := range i.Tags {
		add("tag", t.Name, tagOrder, false, func(ctx context.Context) error { return deleted(a.Tags.Delete(ctx, t.Name)) })
	}
	return all
}

// records leaves the two that mark the names to releaseNames.
func (a Account) records(i Inventory) (all []platform.Resource) {
	if !i.Names.ClaimedBy(i.Marks) {
		return nil
	}
	for _, r := range i.Names.own() {
		isBootstraps := slices.ContainsFunc(i.Droplets, func(d godo.Droplet) bool { return i.Marks.Has(d, Bootstrap) && PrivateAddress(d) == r.Data })
		all = append(all, platform.Resource{Kind: "record", Name: r.Name + "." + i.Names.Zone + " " + r.Data, Bootstrap: isBootstraps, Delete: func(ctx context.Context) error {
			return a.DeleteRecord(ctx, i.Names.Zone, r)
		}})
	}
	return append(all, platform.Resource{Kind: "TXT records", Name: "of " + i.Names.Domain, Order: claimOrder, Delete: func(ctx context.Context) error {
		return a.releaseNames(ctx, i.Marks, i.Names.Domain)
	}})
}

// own are the address records of the cluster that has claimed the names. Of two that have raced for them, neither knows its own.
func (n Names) own() []godo.DomainRecord {
	if len(n.Named(ClaimName)) != 1 {
		return nil
	}
	public := slices.DeleteFunc(slices.Concat(n.Named(APIName), n.Named(AppsName)), func(r godo.DomainRecord) bool { return !n.PointsHere(r) })
	return append(public, n.Named(InternalName)...)
}

// releaseNames looks again first. A record that a killed run has made may be listed only by now, and without the marks it would be no one's.
func (a Account) releaseNames(ctx context.Context, m Marks, domain string) error {
	n, err := a.FindNames(ctx, domain)
	claim, claimed := Find(n.Named(ClaimName), func(r godo.DomainRecord) bool { return r.Data == m.Claim() })
	if !claimed {
		return err
	}
	left := n.own()
	if len(n.Named(ClaimName)) == 1 {
		left = append(left, n.Named(AddressName)...)
	}
	for _, r := range append(left, claim) {
		if err := a.DeleteRecord(ctx, n.Zone, r); err != nil {
			return err
		}
	}
	return nil
}

func deleted(_ *godo.Response, err error) error {
	switch {
	case HasStatus(err, http.StatusNotFound):
		return nil
	case HasStatus(err, http.StatusUnauthorized, http.StatusForbidden):
		return fmt.Errorf("%w: %w", platform.ErrRefused, err)
	}
	return err
}

func awaitGone[T any](ctx context.Context, get func() (*T, *godo.Response, error)) error {
	return Await(ctx, "its deletion", func() (bool, error) {
		if _, _, err := get(); !HasStatus(err, http.StatusNotFound) {
			return false, err
		}
		return true, nil
	})
}

// DeleteRecord succeeds if it is gone already.
func (a Account) DeleteRecord(ctx context.Context, zone string, r godo.DomainRecord) error {
	return deleted(a.Domains.DeleteRecord(ctx, zone, r.ID))
}

// DeleteDroplet returns when it is gone.
func (a Account) DeleteDroplet(ctx context.Context, d godo.Droplet) error {
	err := Await(ctx, "the droplet's last action to end", func() (bool, error) {
		if err := deleted(a.Droplets.Delete(ctx, d.ID)); !HasStatus(err, http.StatusUnprocessableEntity) {
			return true, err
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	return awaitGone(ctx, func() (*godo.Droplet, *godo.Response, error) { return a.Droplets.Get(ctx, d.ID) })
}

// deleteVPC fails, for the destroy to try again, while the VPC has members. A deleted droplet stays one for a while.
func (a Account) deleteVPC(ctx context.Context, id string) error {
	members, err := All(ctx, func(ctx context.Context, o *godo.ListOptions) ([]*godo.VPCMember, *godo.Response, error) {
		return a.VPCs.ListMembers(ctx, id, nil, o)
	})
	var names []string
	for _, m := range members {
		names = append(names, m.Name+" ("+m.URN+")")
	}
	if names != nil {
		return fmt.Errorf("it still holds %v", names)
	} else if err == nil {
		// Its 403 means members, and not a missing permission.
		_, err = a.VPCs.Delete(ctx, id)
	}
	if HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}
