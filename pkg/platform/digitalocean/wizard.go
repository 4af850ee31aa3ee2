package digitalocean

import (
	"context"
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

var _ platform.Interviewer = (*Platform)(nil)

// Interview implements platform.Interviewer. It never asks for the token, which it would have nowhere to keep.
func (p *Platform) Interview(ctx context.Context, ask platform.Prompter) (platform.Answers, error) {
	settings := &installconfig.DigitalOcean{}
	answers := platform.Answers{Platform: installconfig.Platform{DigitalOcean: settings}}
	a, err := p.open()
	if err != nil {
		return answers, err
	}
	regions, err := account.All(ctx, a.Regions.List)
	if err != nil {
		return answers, fmt.Errorf("listing the regions: %w", err)
	}
	var slugs []string
	for _, region := range regions {
		if region.Available {
			slugs = append(slugs, region.Slug)
		}
	}
	if settings.Region, err = ask.Select(ctx, platform.Question{Message: "Region", Help: "These take new droplets."}, slices.Sorted(slices.Values(slugs))); err != nil {
		return answers, err
	}
	domains, err := a.Zones(ctx)
	if err != nil {
		return answers, fmt.Errorf("listing the domains: %w", err)
	} else if len(domains) == 0 {
		p.log.Warn("The account has no domain. Before `create cluster`, add the base domain to it")
		return answers, nil
	}
	answers.BaseDomain, err = ask.Select(ctx, platform.Question{
		Message: "Base Domain",
		Help:    "The account's domain that gets the cluster's records. The API is api.<cluster name>.<base domain>.",
	}, slices.Sorted(slices.Values(domains)))
	return answers, err
}
