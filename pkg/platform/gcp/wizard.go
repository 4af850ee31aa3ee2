package gcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
)

var _ platform.Interviewer = (*Platform)(nil)

// Interview implements platform.Interviewer.
func (p *Platform) Interview(ctx context.Context, ask platform.Prompter) (platform.Answers, error) {
	settings := &installconfig.GCP{}
	answers := platform.Answers{Platform: installconfig.Platform{GCP: settings}}
	c, err := p.client()
	if err != nil {
		return answers, err
	}
	project, err := ask.Input(ctx, platform.Question{Message: "Project ID", Help: "The project that gets the machines: see `gcloud projects list`.", Default: c.Project})
	if err != nil {
		return answers, err
	}
	settings.ProjectID = strings.TrimSpace(project)
	if settings.Region, err = askRegion(ctx, c, settings.ProjectID, ask); err != nil {
		return answers, err
	}
	answers.BaseDomain, err = p.askBaseDomain(ctx, c, settings.ProjectID, ask)
	return answers, err
}

func askRegion(ctx context.Context, c *google.Client, project string, ask platform.Prompter) (string, error) {
	regions, err := google.List[google.Region](ctx, c, google.Compute.URL("projects/"+project+"/regions"), "items")
	if err != nil {
		return "", fmt.Errorf("listing the regions of the project %s: %w", project, err)
	}
	var names []string
	for _, region := range regions {
		names = append(names, region.Name)
	}
	return ask.Select(ctx, platform.Question{Message: "Region", Help: "The masters are spread over its zones.", Default: "us-central1"}, slices.Sorted(slices.Values(names)))
}

func (p *Platform) askBaseDomain(ctx context.Context, c *google.Client, project string, ask platform.Prompter) (string, error) {
	zones, err := c.Zones(ctx, project)
	if err != nil {
		return "", fmt.Errorf("listing the zones of Cloud DNS: %w", err)
	}
	var domains []string
	for _, zone := range zones {
		if zone.IsPublic() {
			domains = append(domains, strings.TrimSuffix(zone.DNSName, "."))
		}
	}
	if len(domains) == 0 {
		p.log.Warn("Cloud DNS has no public zone. Before `create cluster`, create one for the base domain, or set `publish: Internal`")
		return "", nil
	}
	return ask.Select(ctx, platform.Question{
		Message: "Base Domain",
		Help:    "The public zone of Cloud DNS that gets the cluster's records. The API is api.<cluster name>.<base domain>.",
	}, slices.Sorted(slices.Values(domains)))
}
