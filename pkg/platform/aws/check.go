package aws

import (
	"context"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/preflight"
)

// Check implements platform.Provisioner.
func (p *Platform) Check(ctx context.Context, cluster platform.Cluster) error {
	a, err := p.open(ctx, cluster.Config.Platform.AWS)
	if err != nil {
		return err
	}
	checks := preflight.Checks{Account: a, Log: p.log}
	uses := preflight.Uses{NewVPC: len(cluster.Config.Platform.AWS.Subnets) == 0, AddonPolicies: len(addonPolicies(cluster)) > 0}
	// These come first: a missing permission would fail the look-ups, and say less.
	if err := checks.Permissions(ctx, uses); err != nil {
		return err
	}
	l, err := p.layOut(ctx, a, cluster)
	if err != nil {
		return err
	}
	e, err := p.findApplied(ctx, cluster)
	if err != nil {
		return err
	}
	if err := e.checkState(cluster, l); err != nil {
		return err
	}
	return checks.Room(ctx, demandOf(l, cluster))
}

func demandOf(l layout, cluster platform.Cluster) preflight.Demand {
	d := preflight.Demand{
		InfraID: cluster.Metadata.InfraID, Domain: cluster.Config.ClusterDomain(),
		Zones: l.Zones, PublicZoneID: l.PublicZoneID,
	}
	if l.Existing != nil {
		d.ExistingVPC = l.Existing.ID
		for _, zone := range l.Zones {
			d.Subnets = append(d.Subnets, l.Existing.Private[zone])
			if l.published() {
				d.Subnets = append(d.Subnets, l.Existing.Public[zone])
			}
		}
	}
	singles := l.Masters
	if !cluster.BootstrapGone {
		singles = append(singles, l.Bootstrap)
	}
	for _, m := range singles {
		d.Machines = append(d.Machines, preflight.Machines{Name: m.Name, Type: m.Type, Zones: []string{m.Zone}, Count: 1})
	}
	for _, g := range l.Groups {
		if g.Replicas > 0 {
			d.GroupKeys = append(d.GroupKeys, g.Volume.KMSKeyARN)
		}
		d.Machines = append(d.Machines, preflight.Machines{Name: g.Name, Type: g.Type, Zones: g.Zones, Count: g.Replicas, Spot: g.Spot})
	}
	return d
}
