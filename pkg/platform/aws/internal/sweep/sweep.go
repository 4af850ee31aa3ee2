// Package sweep finds all that a cluster owns in an AWS account, and knows how to delete each thing.
//
// It asks each service in turn: the tagging API omits many kinds, and lists others long after they are gone.
package sweep

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/clusterlist"
)

const parallelRequests = 8

// Sweep lists one cluster's resources, as often as it is asked.
type Sweep struct {
	*account.Account
	marks  marks
	domain string
	// known holds the tags that cost a request each, by ARN. An account may have thousands of roles.
	known sync.Map
}

// New prepares to sweep the cluster that metadata.json names.
func New(a *account.Account, metadata api.Metadata) (*Sweep, error) {
	m, err := newMarks(metadata.InfraID, metadata.AWS.Identifier)
	return &Sweep{Account: a, marks: m, domain: account.DNSName(&metadata.AWS.ClusterDomain)}, err
}

// scope narrows a listing, where the service can. What comes back is judged all the same.
type scope struct {
	tagKeys []string
	vpcs    []string
}

type lister func(context.Context, scope) ([]item, error)

// regional lists all kinds that lie in the region, but for VPCs.
func (s *Sweep) regional() []lister {
	return []lister{
		s.groups, s.instances, s.launchTemplates, s.volumes, s.images, s.snapshots,
		s.balancers, s.classicBalancers, s.targetGroups, s.buckets,
		s.natGateways, s.endpoints, s.interfaces, s.securityGroups, s.addresses,
		s.internetGateways, s.routeTables, s.subnets, s.networkACLs, s.dhcpOptions,
	}
}

// List returns what is left of the cluster, or fails: it never returns a part.
func (s *Sweep) List(ctx context.Context) ([]platform.Resource, error) {
	where := scope{tagKeys: s.marks.keys()}
	vpcs, err := s.vpcs(ctx, where)
	if err != nil {
		return nil, err
	}
	for _, vpc := range vpcs {
		if s.marks.match(vpc.tags) {
			where.vpcs = append(where.vpcs, vpc.id)
		}
	}
	found, err := gather(ctx, where, append(s.regional(), s.bootstrapRules, s.privateZones, s.instanceProfiles, s.roles, s.users))
	if err != nil {
		return nil, err
	}
	placeGroups(found)
	ours := s.claim(append(found, vpcs...), where.vpcs)

	// These carry no mark of their own.
	records, err := s.publicRecords(ctx, found, ours)
	if err != nil {
		return nil, err
	}
	targets, err := s.targets(ctx, found, ours)
	if err != nil {
		return nil, err
	}
	sharedTags, err := s.sharedTags(ctx)
	if err != nil {
		return nil, err
	}
	var resources []platform.Resource
	for _, i := range slices.Concat(ours, records, targets, sharedTags) {
		resources = append(resources, i.resource())
	}
	return resources, nil
}

// claim keeps what has the cluster's mark, and what sits in its VPCs. If another cluster
// lives in one of those, unmarked things may be that cluster's, and the network must stay.
func (s *Sweep) claim(found []item, vpcs []string) []item {
	var marked, unmarked, tenants []item
	seen := map[[2]string]bool{}
	for _, i := range found {
		key := [2]string{i.kind, i.id}
		switch {
		case seen[key]:
		case s.marks.match(i.tags):
			marked = append(marked, i)
		case !slices.Contains(vpcs, i.vpc):
			continue
		case s.marks.otherOwner(i.tags) != "":
			tenants = append(tenants, i)
		default:
			unmarked = append(unmarked, i)
		}
		seen[key] = true
	}
	if len(tenants) == 0 {
		return append(marked, unmarked...)
	}
	tenant := tenants[0]
	return append(marked, item{kind: "network of", id: tenant.vpc, order: orderTenants, remove: func(context.Context) error {
		return fmt.Errorf("%w: cluster %s has %s in it; destroy that cluster first", platform.ErrRefused, s.marks.otherOwner(tenant.tags), tenant)
	}})
}

func gather(ctx context.Context, where scope, listers []lister) ([]item, error) {
	found := make([][]item, len(listers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, list := range listers {
		group.Go(func() (err error) {
			found[i], err = list(ctx, where)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

// untagged is an item from a listing that leaves out tags.
type untagged struct {
	item
	readTags func(context.Context) (tags, error)
	// needed is set where the name suggests that the item is the cluster's. Elsewhere a denial
	// is no failure: most accounts shield some role or bucket from everybody.
	needed bool
}

// withTags asks for the tags of each item.
func (s *Sweep) withTags(ctx context.Context, list []untagged) ([]item, error) {
	items := make([]item, len(list))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, u := range list {
		items[i] = u.item
		if t, ok := s.known.Load(u.arn); ok {
			items[i].tags = t.(tags)
			continue
		}
		group.Go(func() error {
			t, err := u.readTags(ctx)
			if unlessGone(err) != nil && (u.needed || !account.Denied(err)) {
				return fmt.Errorf("%s: %w", u.item, err)
			}
			items[i].tags = t
			// A new resource may get its tags later.
			if len(t) > 0 || !u.needed {
				s.known.Store(u.arn, t)
			}
			return nil
		})
	}
	return items, group.Wait()
}

// namedForCluster never makes a thing ours. It only says that we cannot do without its tags.
func (s *Sweep) namedForCluster(name string) bool {
	return strings.HasPrefix(strings.ToLower(name), strings.ToLower(s.marks.infraID)+"-")
}

// Clusters lists those that own something in the region.
func Clusters(ctx context.Context, a *account.Account) ([]platform.Found, error) {
	s := &Sweep{Account: a}
	found, err := gather(ctx, scope{tagKeys: []string{clusterTagPrefix + "*", secondTag}}, append(s.regional(), s.vpcs))
	if err != nil {
		return nil, err
	}
	clusters := clusterlist.Oldest{}
	for _, i := range found {
		for _, infraID := range i.tags.owners() {
			clusters.Add(infraID, i.created)
		}
	}
	return clusters.Found(), nil
}
