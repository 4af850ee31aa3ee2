package gcp

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/internal/ranges"
)

// network is described in data/terraform/gcp/cluster/variables.tf. Either Ranges or the others are set.
type network struct {
	Ranges  map[string]netip.Prefix `json:"ranges"`
	Link    google.Link             `json:"link,omitempty"`
	Subnets map[string]google.Link  `json:"subnets"`
}

type publicZone struct {
	Project string `json:"project"`
	Name    string `json:"name"`
	zone    google.Zone
}

func (l *layout) hostProject() string {
	return cmp.Or(l.settings().NetworkProjectID, l.settings().ProjectID)
}

func (l *layout) placeNetwork(ctx context.Context) error {
	settings, networks := l.settings(), l.cluster.Site.MachineNetwork
	l.network = network{Ranges: map[string]netip.Prefix{}, Subnets: map[string]google.Link{}}
	if settings.Network == "" {
		l.network.Ranges["master"], l.network.Ranges["worker"] = ranges.Part(networks[0], 1, 0), ranges.Part(networks[0], 1, 1)
		return nil
	}
	for role, name := range map[string]string{"master": settings.ControlPlaneSubnet, "worker": settings.ComputeSubnet} {
		subnet, err := google.Get[struct {
			SelfLink google.Link  `json:"selfLink"`
			Network  google.Link  `json:"network"`
			Range    netip.Prefix `json:"ipCidrRange"`
		}](ctx, l.client, google.Compute.URL("projects/"+l.hostProject()+"/regions/"+settings.Region+"/subnetworks/"+name))
		switch {
		case err != nil:
			return fmt.Errorf("looking up the subnet %s: %w", name, err)
		case subnet.Network.Name() != settings.Network:
			return fmt.Errorf("the subnet %s is in the network %s, not in %s", name, subnet.Network.Name(), settings.Network)
		case !slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Bits() <= subnet.Range.Bits() && p.Contains(subnet.Range.Addr()) }):
			return fmt.Errorf("the subnet %s has the range %s; add that to networking.machineNetwork", name, subnet.Range)
		}
		l.network.Link, l.network.Subnets[role] = subnet.Network, subnet.SelfLink
	}
	return nil
}

// findPublicZone takes the closest zone around the cluster's domain, and the host project's before the cluster's own.
func (l *layout) findPublicZone(ctx context.Context) error {
	config := l.cluster.Config
	if config.Publish != "External" {
		return nil
	}
	zones, err := l.client.Zones(ctx, l.hostProject(), l.settings().ProjectID)
	if err != nil {
		return fmt.Errorf("listing the zones of Cloud DNS: %w", err)
	}
	zones = slices.DeleteFunc(zones, func(z google.Zone) bool { return !z.IsPublic() || !z.Encloses(config.ClusterDomain()) })
	if len(zones) == 0 {
		return fmt.Errorf("the project %s has no public zone for %s in Cloud DNS; create one, or set `publish: Internal`", l.hostProject(), config.BaseDomain)
	}
	zone := slices.MaxFunc(zones, func(a, b google.Zone) int { return len(a.DNSName) - len(b.DNSName) })
	l.publicZone = &publicZone{zone.Project, zone.Name, zone}
	return nil
}

func (l *layout) findRecords(ctx context.Context) error {
	private, err := l.found.PrivateRecords(ctx, l.client)
	if err != nil {
		return err
	}
	public, err := l.found.PublicRecords(ctx, l.client, *l.cluster.Metadata.GCP)
	l.found = slices.Concat(l.found, private, public)
	return err
}
