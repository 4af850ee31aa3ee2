package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

var addressTypes = []types.RRType{types.RRTypeA, types.RRTypeAaaa, types.RRTypeCname}

func (c Checks) publicRecords(ctx context.Context, d Demand) (problems []string, err error) {
	if d.PublicZoneID == "" {
		return nil, nil
	}
	records, err := c.Records(ctx, d.PublicZoneID)
	if err != nil {
		return nil, err
	}
	ours, _, err := c.balancers(ctx, d)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		switch name := account.DNSName(record.Name); {
		case name == d.Domain && record.Type == types.RRTypeNs:
			problems = append(problems, fmt.Sprintf("the public zone delegates %s elsewhere, which would hide the cluster's records; "+
				"delete that NS record, or choose another metadata.name", name))
		case name != "api."+d.Domain && name != "*.apps."+d.Domain, !slices.Contains(addressTypes, record.Type):
		case !slices.Contains(ours, account.AliasTarget(record)):
			problems = append(problems, fmt.Sprintf("the public zone already has a record %s (%s); "+
				"destroy the cluster that it belongs to, delete it, or choose another metadata.name", name, record.Type))
		}
	}
	return problems, nil
}

// balancers returns the DNS names of the cluster's network load balancers, and the number of all others.
func (c Checks) balancers(ctx context.Context, d Demand) (ours []string, others int, err error) {
	const perRequest = 20
	all, err := account.All(ctx, elb.NewDescribeLoadBalancersPaginator(c.ELB, &elb.DescribeLoadBalancersInput{}),
		func(page *elb.DescribeLoadBalancersOutput) []elbtypes.LoadBalancer { return page.LoadBalancers })
	if err != nil {
		return nil, 0, err
	}
	var arns []string
	names := map[string]string{}
	for _, balancer := range all {
		if balancer.Type == elbtypes.LoadBalancerTypeEnumNetwork {
			arns = append(arns, *balancer.LoadBalancerArn)
			names[*balancer.LoadBalancerArn] = account.DNSName(balancer.DNSName)
		}
	}
	for batch := range slices.Chunk(arns, perRequest) {
		result, err := c.ELB.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: batch})
		if err != nil {
			return nil, 0, err
		}
		for _, found := range result.TagDescriptions {
			if slices.ContainsFunc(found.Tags, func(t elbtypes.Tag) bool { return aws.ToString(t.Key) == d.tag() }) {
				ours = append(ours, names[*found.ResourceArn])
			}
		}
	}
	return ours, len(arns) - len(ours), nil
}

// privateZones finds a second zone of the cluster's name, which Route 53 does not allow in one VPC.
func (c Checks) privateZones(ctx context.Context, d Demand) (problems []string, err error) {
	if d.ExistingVPC == "" {
		return nil, nil
	}
	zones, err := c.Zones(ctx)
	if err != nil {
		return nil, err
	}
	for _, zone := range zones {
		if !zone.Private || zone.Name != d.Domain || zone.Comment == d.tag()+"=owned" {
			continue
		}
		details, err := c.Route53.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: &zone.ID})
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(details.VPCs, func(vpc types.VPC) bool { return aws.ToString(vpc.VPCId) == d.ExistingVPC }) {
			problems = append(problems, fmt.Sprintf("%s already has a private zone %s (%s); destroy the cluster that it belongs to, or choose another metadata.name",
				d.ExistingVPC, zone.Name, zone.ID))
		}
	}
	return problems, nil
}
