package sweep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

const (
	kindPrivateZone = "private zone"
	// recordsPerChange keeps a request well within Route 53's limit of 1,000 values.
	recordsPerChange = 100
)

func (s *Sweep) privateZones(ctx context.Context, _ scope) ([]item, error) {
	zones, err := s.Zones(ctx)
	if err != nil {
		return nil, err
	}
	var list []untagged
	for _, zone := range zones {
		if !zone.Private {
			continue
		}
		list = append(list, untagged{
			item: item{
				kind: kindPrivateZone, id: fmt.Sprintf("%s (%s)", zone.ID, zone.Name), arn: zone.ID, order: orderLoose,
				remove: inSequence(s.emptyZone(zone), call(s.Route53.DeleteHostedZone, &route53.DeleteHostedZoneInput{Id: &zone.ID})),
			},
			readTags: func(ctx context.Context) (tags, error) { return s.zoneTags(ctx, zone) },
			needed:   zone.Name == s.domain || s.domain == "",
		})
	}
	return s.withTags(ctx, list)
}

// zoneTags takes the zone's comment for one more tag. A zone cannot be created with tags,
// and an apply may be killed in the minute before it gets them.
func (s *Sweep) zoneTags(ctx context.Context, zone account.Zone) (tags, error) {
	result, err := s.Route53.ListTagsForResource(ctx, &route53.ListTagsForResourceInput{
		ResourceType: types.TagResourceTypeHostedzone, ResourceId: &zone.ID,
	})
	if err != nil {
		return nil, err
	}
	t := tagsOf(result.ResourceTagSet.Tags, func(t types.Tag) (key, value *string) { return t.Key, t.Value })
	if key, value, ok := strings.Cut(zone.Comment, "="); ok && t[key] == "" {
		t[key] = value
	}
	delete(t, "Name")
	return t, nil
}

func (s *Sweep) emptyZone(zone account.Zone) step {
	return func(ctx context.Context) error {
		records, err := s.Records(ctx, zone.ID)
		if err != nil {
			return err
		}
		records = slices.DeleteFunc(records, func(r types.ResourceRecordSet) bool {
			return account.DNSName(r.Name) == zone.Name && (r.Type == types.RRTypeNs || r.Type == types.RRTypeSoa)
		})
		for batch := range slices.Chunk(records, recordsPerChange) {
			if err := s.deleteRecords(zone, batch...)(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

// deleteRecords fails, as Route 53 has it, on a record that has changed since it was listed.
func (s *Sweep) deleteRecords(zone account.Zone, records ...types.ResourceRecordSet) step {
	var batch types.ChangeBatch
	for _, record := range records {
		batch.Changes = append(batch.Changes, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: &record})
	}
	return call(s.Route53.ChangeResourceRecordSets, &route53.ChangeResourceRecordSetsInput{HostedZoneId: &zone.ID, ChangeBatch: &batch})
}

// publicRecords are those in the cluster's domain that lead to one of its balancers.
// The name alone says nothing: a second cluster may have the same.
func (s *Sweep) publicRecords(ctx context.Context, found, ours []item) ([]item, error) {
	balancers, err := s.lostBalancers(ctx, found, ours)
	if err != nil {
		return nil, err
	}
	if balancers = append(balancers, balancerNames(ours)...); len(balancers) == 0 {
		return nil, nil
	}
	zones, err := s.Zones(ctx)
	if err != nil {
		return nil, err
	}
	var items []item
	for _, zone := range zones {
		if zone.Private || s.domain != "" && !within(s.domain, zone.Name) {
			continue
		}
		records, err := s.Records(ctx, zone.ID)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if name := account.DNSName(record.Name); s.inDomain(name) && slices.Contains(balancers, account.AliasTarget(record)) {
				items = append(items, item{
					kind: "public record", id: fmt.Sprintf("%s %s", name, record.Type), order: orderRecords, remove: s.deleteRecords(zone, record),
				})
			}
		}
	}
	return items, nil
}

func balancerNames(items []item) (names []string) {
	for _, i := range items {
		if strings.HasSuffix(i.kind, kindBalancer) {
			names = append(names, account.DNSName(&i.address))
		}
	}
	return names
}

// lostBalancers were deleted by somebody else. Their DNS names are known from the records of the cluster's private zone.
func (s *Sweep) lostBalancers(ctx context.Context, found, ours []item) (lost []string, err error) {
	living := balancerNames(found)
	for _, zone := range ours {
		if zone.kind != kindPrivateZone {
			continue
		}
		records, err := s.Records(ctx, zone.arn)
		if unlessGone(err) != nil {
			return nil, err
		}
		for _, record := range records {
			// The user may have added aliases of other things, in other regions too.
			if target := account.AliasTarget(record); strings.HasPrefix(target, "ext-"+strings.ToLower(s.marks.infraID)+"-") && !slices.Contains(living, target) {
				lost = append(lost, target)
			}
		}
	}
	return lost, nil
}

// inDomain goes by the names that the installer gives when metadata.json, which has the domain, is lost.
func (s *Sweep) inDomain(name string) bool {
	if s.domain == "" {
		return strings.HasPrefix(name, "api.") || strings.HasPrefix(name, "*.apps.")
	}
	return within(name, s.domain)
}

func within(name, domain string) bool { return strings.HasSuffix("."+name, "."+domain) }
