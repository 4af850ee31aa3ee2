// Package preflight asks AWS whether an install can succeed, and creates nothing.
package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/checks"
)

// fewAttempts is for the services that only checks call.
const fewAttempts = 2

// Checks are run against one region of an account.
type Checks struct {
	*account.Account
	Log logrus.FieldLogger
}

// Demand is what a cluster needs. What it already has is not counted twice, so an install can resume.
type Demand struct {
	InfraID, Domain string
	Zones           []string
	// ExistingVPC is empty if a VPC is to be made.
	ExistingVPC string
	// Subnets are those of that VPC in which a balancer gets an address.
	Subnets []string
	// GroupKeys has the key of each group's volumes. An empty one is the account's default.
	GroupKeys []string
	// PublicZoneID is empty if the cluster is not published.
	PublicZoneID string
	Machines     []Machines
}

// Machines are instances of one type.
type Machines struct {
	Name, Type string
	Zones      []string
	Count      int
	Spot       bool
}

func (d Demand) tag() string { return "kubernetes.io/cluster/" + d.InfraID }

// Room checks the instance types, the network, DNS, keys and quotas, and reports all problems at once.
func (c Checks) Room(ctx context.Context, d Demand) error {
	all := []checks.Check{
		{What: "the instance types", Run: func(ctx context.Context) ([]string, error) { return c.offered(ctx, d) }},
		{What: "the architectures", Run: func(ctx context.Context) ([]string, error) { return c.architectures(ctx, d) }},
		{What: "the VPC's DNS", Run: func(ctx context.Context) ([]string, error) { return c.vpcDNS(ctx, d) }},
		{What: "the subnets' free addresses", Run: func(ctx context.Context) ([]string, error) { return c.freeAddresses(ctx, d) }},
		{What: "the keys of the workers' volumes", Run: func(ctx context.Context) ([]string, error) { return c.keys(ctx, d) }},
		{What: "the public records", Run: func(ctx context.Context) ([]string, error) { return c.publicRecords(ctx, d) }},
		{What: "the private zones", Run: func(ctx context.Context) ([]string, error) { return c.privateZones(ctx, d) }},
	}
	return checks.Run(ctx, c.Log, append(all, c.quotas(d)...)...)
}

func (c Checks) offered(ctx context.Context, d Demand) (problems []string, err error) {
	var names []string
	for _, m := range d.Machines {
		names = append(names, m.Type)
	}
	offered, err := c.Offerings(ctx, unique(names))
	if err != nil {
		return nil, err
	}
	for _, m := range d.Machines {
		zones := unique(offered[m.Type])
		missing := slices.DeleteFunc(slices.Clone(m.Zones), func(zone string) bool { return slices.Contains(zones, zone) })
		switch {
		case len(zones) == 0:
			problems = append(problems, fmt.Sprintf("%s: %s offers no instance type %s; choose another type", m.Name, c.Region, m.Type))
		case len(missing) > 0:
			problems = append(problems, fmt.Sprintf("%s: %s is not offered in %s; choose another type, or zones among %s",
				m.Name, m.Type, strings.Join(missing, ", "), strings.Join(zones, ", ")))
		}
	}
	return problems, nil
}

func (c Checks) architectures(ctx context.Context, d Demand) (problems []string, err error) {
	var names []types.InstanceType
	for _, m := range d.Machines {
		if !slices.Contains(names, types.InstanceType(m.Type)) {
			names = append(names, types.InstanceType(m.Type))
		}
	}
	infos, err := c.instanceTypes(ctx, names)
	if account.HasCode(err, "InvalidInstanceType", "InvalidInstanceType.NotFound") {
		return nil, nil // offered names it
	}
	for _, info := range infos {
		if processor := info.ProcessorInfo; processor != nil && !slices.Contains(processor.SupportedArchitectures, types.ArchitectureTypeX8664) {
			problems = append(problems, fmt.Sprintf("the instance type %s is %v, and the cluster's programs are x86_64; choose another type",
				info.InstanceType, processor.SupportedArchitectures))
		}
	}
	return problems, err
}

func (c Checks) instanceTypes(ctx context.Context, names []types.InstanceType) ([]types.InstanceTypeInfo, error) {
	pages := ec2.NewDescribeInstanceTypesPaginator(c.EC2, &ec2.DescribeInstanceTypesInput{InstanceTypes: names})
	return account.All(ctx, pages, func(page *ec2.DescribeInstanceTypesOutput) []types.InstanceTypeInfo { return page.InstanceTypes })
}

func unique(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
