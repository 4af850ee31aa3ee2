package account

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/digitalocean/godo"
)

// The names of a cluster's records, before its domain.
const (
	ClaimName = "_openshift-install"
	// AddressName has the balancer's address as text, which outlasts the balancer.
	AddressName  = "_openshift-install-balancer"
	InternalName = "api-int"
	APIName      = "api"
	AppsName     = "*.apps"
)

// Names are a cluster's place in one of the account's domains.
type Names struct {
	// Zone is the account's domain, and Domain the cluster's.
	Zone, Domain string
	// Records are all of the zone's.
	Records []godo.DomainRecord
}

// Relative is a record's name as the API has it.
func (n Names) Relative(name string) string { return strings.TrimSuffix(name+"."+n.Domain, "."+n.Zone) }

// Named returns the records of a name that decide where it leads or, for the claim, whose it is.
func (n Names) Named(name string) []godo.DomainRecord {
	return slices.DeleteFunc(slices.Clone(n.Records), func(r godo.DomainRecord) bool {
		return r.Name != n.Relative(name) || name != ClaimName && name != AddressName && r.Type != "A" && r.Type != "CNAME"
	})
}

// ClaimedBy reports whether the names are a cluster's.
func (n Names) ClaimedBy(m Marks) bool {
	return slices.ContainsFunc(n.Named(ClaimName), func(r godo.DomainRecord) bool { return r.Data == m.Claim() })
}

// PointsHere is false of a public record that someone has pointed away from the cluster's balancer.
func (n Names) PointsHere(r godo.DomainRecord) bool {
	return slices.ContainsFunc(n.Named(AddressName), func(address godo.DomainRecord) bool { return address.Data == r.Data })
}

// CheckFree fails if the names are in use by anything but the cluster.
func (n Names) CheckFree(m Marks) error {
	for _, r := range n.Named(ClaimName) {
		if r.Data != m.Claim() {
			return fmt.Errorf("the names under %s belong to the cluster %s; destroy that, or choose another name", n.Domain, strings.TrimPrefix(r.Data, tagPrefix))
		}
	}
	for _, name := range []string{APIName, InternalName, AppsName} {
		if len(n.Named(name)) > 0 && !n.ClaimedBy(m) {
			return fmt.Errorf("the domain %s already has a record %s; delete it, or choose another name", n.Zone, n.Relative(name))
		}
	}
	return nil
}

// Zones lists the account's domains.
func (a Account) Zones(ctx context.Context) (names []string, err error) {
	domains, err := All(ctx, a.Domains.List)
	for _, domain := range domains {
		names = append(names, domain.Name)
	}
	return names, err
}

// FindNames reads a cluster's names from the closest domain around them. Zone is empty if there is none.
func (a Account) FindNames(ctx context.Context, domain string) (Names, error) {
	n := Names{Domain: domain}
	zones, err := a.Zones(ctx)
	for _, zone := range zones {
		if strings.HasSuffix("."+domain, "."+zone) && len(zone) > len(n.Zone) {
			n.Zone = zone
		}
	}
	if n.Zone == "" {
		return n, err
	}
	n.Records, err = a.Records(ctx, n.Zone)
	return n, err
}

// Records lists all of a domain's.
func (a Account) Records(ctx context.Context, zone string) ([]godo.DomainRecord, error) {
	return All(ctx, func(ctx context.Context, o *godo.ListOptions) ([]godo.DomainRecord, *godo.Response, error) {
		return a.Domains.Records(ctx, zone, o)
	})
}

// findClaim looks through every domain for the names of a cluster.
func (a Account) findClaim(ctx context.Context, m Marks) (Names, error) {
	zones, err := a.Zones(ctx)
	for _, zone := range zones {
		records, err := a.Records(ctx, zone)
		if err != nil {
			return Names{}, err
		}
		for _, r := range records {
			if domain, ok := strings.CutPrefix(r.Name+"."+zone, ClaimName+"."); ok && r.Data == m.Claim() {
				return Names{zone, domain, records}, nil
			}
		}
	}
	return Names{}, err
}
