package gcp

import (
	"context"
	"maps"
	"slices"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
	"github.com/installer/installer/pkg/platform/gcp/internal/preflight"
)

// Check implements platform.Provisioner.
func (p *Platform) Check(ctx context.Context, cluster platform.Cluster) error {
	c, err := p.client()
	if err != nil {
		return err
	}
	checks := preflight.Checks{Client: c, Log: p.log, Settings: cluster.Config.Platform.GCP}
	// These come first: a missing API or permission would fail the look-ups, and say less.
	if err := checks.Access(ctx); err != nil {
		return err
	}
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return err
	}
	nodes, err := p.nodes(ctx, cluster)
	if err != nil {
		return err
	}
	return checks.Room(ctx, l.demand(nodes))
}

// demand leaves out the machines that exist.
func (l *layout) demand(nodes []node) preflight.Demand {
	d := preflight.Demand{InfraID: l.infraID(), Domain: l.cluster.Config.ClusterDomain(), Owned: l.found, Network: l.network.Link}
	if l.publicZone != nil {
		d.PublicZone = &l.publicZone.zone
	}
	add := func(name string, m machine, count int, zones ...string) {
		for _, n := range nodes {
			if n.Name == name || n.Group == name {
				count--
			}
		}
		d.Machines = append(d.Machines, preflight.Machines{
			Name: name, Type: m.Type, Zones: zones, Count: max(count, 0), Spot: m.Spot, DiskType: m.Disk.Type, DiskSize: m.Disk.Size, GPUs: m.GPUs,
		})
	}
	for _, name := range slices.Sorted(maps.Keys(l.masters)) {
		add(name, l.masters[name], 1, l.masters[name].Zone)
	}
	for _, s := range l.sets {
		add(s.Name, s.machine, s.Replicas, s.zones...)
	}
	if _, made := l.found.Find(owned.Instance, owned.BootstrapName(l.infraID())); !made && !l.cluster.BootstrapGone {
		add(owned.BootstrapName(l.infraID()), l.bootstrap, 1, l.bootstrap.Zone)
	}
	return d
}
