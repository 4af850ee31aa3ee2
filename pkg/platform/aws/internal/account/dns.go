package account

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
)

// Zone is a hosted zone of Route 53.
type Zone struct {
	ID, Name, Comment string
	Private           bool
}

// Zones lists the account's hosted zones.
func (a *Account) Zones(ctx context.Context) ([]Zone, error) {
	pages := route53.NewListHostedZonesPaginator(a.Route53, &route53.ListHostedZonesInput{})
	return All(ctx, pages, func(page *route53.ListHostedZonesOutput) (zones []Zone) {
		for _, found := range page.HostedZones {
			zone := Zone{ID: path.Base(aws.ToString(found.Id)), Name: DNSName(found.Name)}
			if found.Config != nil {
				zone.Comment, zone.Private = aws.ToString(found.Config.Comment), found.Config.PrivateZone
			}
			zones = append(zones, zone)
		}
		return zones
	})
}

// PublicZone returns the ID of the base domain's one public zone.
func (a *Account) PublicZone(ctx context.Context, baseDomain string) (string, error) {
	zones, err := a.Zones(ctx)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, zone := range zones {
		if !zone.Private && zone.Name == DNSName(&baseDomain) {
			ids = append(ids, zone.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("baseDomain: Route 53 has no public zone %s; create one and delegate the domain to it, or set `publish: Internal`", baseDomain)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("baseDomain: Route 53 has several public zones %s (%s); delete those that the domain is not delegated to", baseDomain, strings.Join(ids, ", "))
}

// Records lists all of a zone.
func (a *Account) Records(ctx context.Context, zoneID string) ([]types.ResourceRecordSet, error) {
	pages := route53.NewListResourceRecordSetsPaginator(a.Route53, &route53.ListResourceRecordSetsInput{HostedZoneId: &zoneID})
	return All(ctx, pages, func(page *route53.ListResourceRecordSetsOutput) []types.ResourceRecordSet {
		return page.ResourceRecordSets
	})
}

// DNSName gives a name as people write it. Route 53 adds a dot, and escapes the star.
func DNSName(name *string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(aws.ToString(name)), "."), `\052`, "*")
}

// AliasTarget returns the DNS name of the balancer that a record leads to, if it is an alias.
func AliasTarget(record types.ResourceRecordSet) string {
	if record.AliasTarget == nil {
		return ""
	}
	return strings.TrimPrefix(DNSName(record.AliasTarget.DNSName), "dualstack.")
}
