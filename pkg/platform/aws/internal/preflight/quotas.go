package preflight

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/checks"
)

// quota is a limit of Service Quotas.
type quota struct {
	what, service, code string
	// count returns how many the cluster needs, and how many others are using.
	count func(context.Context) (needed, used int, err error)
}

// families share a quota of vCPUs each. Later P types are left out: some accounts count them apart.
var families = []struct {
	name           string
	types          *regexp.Regexp
	onDemand, spot string
}{
	{"standard", regexp.MustCompile(`^([acdhimrtz]|im|is)[0-9]`), "L-1216C47A", "L-34B43A08"},
	{"G and VT", regexp.MustCompile(`^(g|gr|vt)[0-9]`), "L-DB2E81BA", "L-3819A6DF"},
	{"P", regexp.MustCompile(`^p[2-4]`), "L-417A185B", "L-7212CCBC"},
}

func (c Checks) quotas(d Demand) (all []checks.Check) {
	quotas := []quota{{"network load balancers", "elasticloadbalancing", "L-69A177A2", func(ctx context.Context) (int, int, error) {
		_, used, err := c.balancers(ctx, d)
		if d.PublicZoneID == "" {
			return 1, used, err
		}
		return 2, used, err
	}}}
	if d.ExistingVPC == "" {
		quotas = append(quotas, c.networkQuotas(d)...)
	}
	for _, family := range families {
		quotas = append(quotas, c.vCPUQuota(d, "on-demand "+family.name, family.onDemand, family.types, false)...)
		quotas = append(quotas, c.vCPUQuota(d, "spot "+family.name, family.spot, family.types, true)...)
	}
	for _, q := range quotas {
		all = append(all, checks.Check{What: "the quota of " + q.what, Run: func(ctx context.Context) ([]string, error) { return c.within(ctx, q) }})
	}
	return all
}

func (c Checks) within(ctx context.Context, q quota) ([]string, error) {
	limit, err := c.limit(ctx, q)
	if err != nil {
		return nil, err
	}
	needed, used, err := q.count(ctx)
	if err != nil || needed+used <= limit {
		return nil, err
	}
	return []string{fmt.Sprintf("%s: the cluster needs %d, and %d of the %d that %s allows are in use; free some, or run "+
		"`aws service-quotas request-service-quota-increase --region %[5]s --service-code %s --quota-code %s --desired-value %d`",
		q.what, needed, used, limit, c.Region, q.service, q.code, needed+used)}, nil
}

func (c Checks) limit(ctx context.Context, q quota) (int, error) {
	briefly := func(o *servicequotas.Options) { o.RetryMaxAttempts = fewAttempts }
	applied, err := c.Quotas.GetServiceQuota(ctx, &servicequotas.GetServiceQuotaInput{ServiceCode: &q.service, QuotaCode: &q.code}, briefly)
	if err == nil {
		return int(aws.ToFloat64(applied.Quota.Value)), nil
	}
	if !account.HasCode(err, "NoSuchResourceException") {
		return 0, err
	}
	// Some quotas have no value of the account's own until it is raised.
	standard, err := c.Quotas.GetAWSDefaultServiceQuota(ctx, &servicequotas.GetAWSDefaultServiceQuotaInput{ServiceCode: &q.service, QuotaCode: &q.code}, briefly)
	if err != nil {
		return 0, err
	}
	return int(aws.ToFloat64(standard.Quota.Value)), nil
}

func (c Checks) networkQuotas(d Demand) []quota {
	return []quota{
		{"VPCs", "vpc", "L-F678F1CE", func(ctx context.Context) (int, int, error) {
			vpcs, err := account.All(ctx, ec2.NewDescribeVpcsPaginator(c.EC2, &ec2.DescribeVpcsInput{}),
				func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
			return 1, len(slices.DeleteFunc(vpcs, func(v types.Vpc) bool { return d.has(v.Tags) })), err
		}},
		{"internet gateways", "vpc", "L-A4707A72", func(ctx context.Context) (int, int, error) {
			gateways, err := account.All(ctx, ec2.NewDescribeInternetGatewaysPaginator(c.EC2, &ec2.DescribeInternetGatewaysInput{}),
				func(page *ec2.DescribeInternetGatewaysOutput) []types.InternetGateway { return page.InternetGateways })
			return 1, len(slices.DeleteFunc(gateways, func(g types.InternetGateway) bool { return d.has(g.Tags) })), err
		}},
		{"Elastic IPs (one for each zone)", "ec2", "L-0263D0A3", func(ctx context.Context) (int, int, error) {
			all, err := c.EC2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{})
			if err != nil {
				return 0, 0, err
			}
			// Addresses that a service manages, or that the account brought along, are not counted.
			return len(d.Zones), len(slices.DeleteFunc(all.Addresses, func(a types.Address) bool {
				return d.has(a.Tags) || a.ServiceManaged != "" || a.PublicIpv4Pool != nil && *a.PublicIpv4Pool != "amazon"
			})), nil
		}},
	}
}

func (d Demand) has(tags []types.Tag) bool {
	return slices.ContainsFunc(tags, func(t types.Tag) bool { return aws.ToString(t.Key) == d.tag() })
}

// vCPUQuota is empty if the cluster has no such instances.
func (c Checks) vCPUQuota(d Demand, what, code string, family *regexp.Regexp, spot bool) []quota {
	wanted := map[types.InstanceType]int{}
	for _, m := range d.Machines {
		if m.Count > 0 && m.Spot == spot && family.MatchString(m.Type) {
			wanted[types.InstanceType(m.Type)] += m.Count
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return []quota{{"vCPUs of " + what + " instances", "ec2", code, func(ctx context.Context) (needed, used int, err error) {
		instances, err := c.Instances(ctx, types.Filter{Name: aws.String("instance-state-name"), Values: []string{"pending", "running"}})
		if err != nil {
			return 0, 0, err
		}
		others := map[types.InstanceType]int{}
		for _, i := range instances {
			if !d.has(i.Tags) && (i.InstanceLifecycle == types.InstanceLifecycleTypeSpot) == spot && family.MatchString(string(i.InstanceType)) {
				others[i.InstanceType]++
			}
		}
		if needed, err = c.vCPUs(ctx, wanted); err != nil {
			return 0, 0, err
		}
		used, err = c.vCPUs(ctx, others)
		return needed, used, err
	}}}
}

func (c Checks) vCPUs(ctx context.Context, counts map[types.InstanceType]int) (sum int, err error) {
	const perRequest = 100
	for batch := range slices.Chunk(slices.Collect(maps.Keys(counts)), perRequest) {
		infos, err := c.instanceTypes(ctx, batch)
		if err != nil {
			return 0, err
		}
		for _, info := range infos {
			sum += counts[info.InstanceType] * int(aws.ToInt32(info.VCpuInfo.DefaultVCpus))
		}
	}
	return sum, nil
}
