package aws

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

var _ platform.Interviewer = (*Platform)(nil)

// Interview implements platform.Interviewer.
func (p *Platform) Interview(ctx context.Context, ask platform.Prompter) (platform.Answers, error) {
	settings := &installconfig.AWS{}
	answers := platform.Answers{Platform: installconfig.Platform{AWS: settings}}
	a, err := p.open(ctx, settings)
	if err != nil {
		return answers, err
	}
	if settings.Region, err = askRegion(ctx, a, ask); err != nil {
		return answers, err
	}
	answers.BaseDomain, err = p.askBaseDomain(ctx, a, ask)
	return answers, err
}

func askRegion(ctx context.Context, a *account.Account, ask platform.Prompter) (string, error) {
	enabled, err := a.EC2.DescribeRegions(ctx, &ec2.DescribeRegionsInput{})
	if err != nil {
		return "", fmt.Errorf("listing the account's regions: %w", err)
	}
	var regions []string
	for _, region := range enabled.Regions {
		regions = append(regions, *region.RegionName)
	}
	return ask.Select(ctx, platform.Question{Message: "Region", Help: "These are the regions that your account has enabled.", Default: a.Region}, sortedSet(regions))
}

func (p *Platform) askBaseDomain(ctx context.Context, a *account.Account, ask platform.Prompter) (string, error) {
	zones, err := a.Zones(ctx)
	if err != nil {
		return "", fmt.Errorf("listing the account's hosted zones: %w", err)
	}
	var domains []string
	for _, zone := range zones {
		if !zone.Private {
			domains = append(domains, zone.Name)
		}
	}
	if len(domains) == 0 {
		p.log.Warn("Route 53 has no public zone. Before `create cluster`, create one for the base domain, or set `publish: Internal`")
		return "", nil
	}
	return ask.Select(ctx, platform.Question{
		Message: "Base Domain",
		Help:    "The public zone of Route 53 that gets the cluster's records. The API is api.<cluster name>.<base domain>.",
	}, sortedSet(domains))
}
