package gcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/internal/zoning"
)

// defaultTypes all have 2 vCPUs and 8 GiB. The first that the zones offer is taken.
var defaultTypes = []string{"n2-standard-2", "n2d-standard-2", "e2-standard-2"}

// Site implements platform.Platform. It asks Google only if a pool leaves its zones or its type open.
func (p *Platform) Site(ctx context.Context, config *installconfig.Config, earlier api.Site) (site api.Site, err error) {
	settings := config.Platform.GCP
	site = api.Site{
		MachineNetwork: config.Networking.Machines(),
		StagesRelease:  true,
		Passthrough:    true,
		// Afterburn tells neither the name nor the zone, but the host name is <name>.<zone>.c.<project>.internal,
		// and the type is projects/<number>/machineTypes/<type>.
		Instance: api.Instance{
			ProviderID: "gce://" + settings.ProjectID + "/${GCP_HOSTNAME[1]}/${GCP_HOSTNAME[0]}",
			Region:     settings.Region,
			Zone:       "${GCP_HOSTNAME[1]}",
			Type:       "${GCP_MACHINE_TYPE[3]}",
		},
	}
	needs := zoning.Needs{Region: settings.Region}
	for _, pool := range append([]installconfig.Pool{config.ControlPlane}, config.Compute...) {
		needs.Add(settings.Pool(pool).Type, settings.Pool(pool).Zones)
	}
	site.Choices, err = needs.Record(earlier, func() (zoning.Choices, error) { return p.choose(ctx, settings.ProjectID, needs) })
	return site, err
}

func (p *Platform) choose(ctx context.Context, project string, needs zoning.Needs) (zoning.Choices, error) {
	c, err := p.client()
	if err != nil {
		return zoning.Choices{}, err
	}
	region, err := c.Region(ctx, project, needs.Region)
	if err != nil {
		return zoning.Choices{}, fmt.Errorf("looking up the zones of %s: %w", needs.Region, err)
	}
	// An AI zone, such as us-central1-ai1a, has no room for ordinary machines.
	zones := slices.DeleteFunc(region.ZoneNames(), func(zone string) bool { return strings.HasPrefix(zone, region.Name+"-ai") })
	offered := map[string][]string{}
	for _, kind := range slices.Concat(defaultTypes, needs.ForTypes) {
		for _, zone := range zones {
			if _, err := c.MachineType(ctx, project, zone, kind); err == nil {
				offered[kind] = append(offered[kind], zone)
			} else if !google.IsNotFound(err) {
				return zoning.Choices{}, fmt.Errorf("looking up the machine type %s: %w", kind, err)
			}
		}
	}
	return needs.Choose(defaultTypes, zones, offered)
}
