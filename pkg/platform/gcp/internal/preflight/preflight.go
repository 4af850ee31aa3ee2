// Package preflight asks Google Cloud whether an install can succeed, and creates nothing.
package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
	"github.com/installer/installer/pkg/platform/internal/checks"
)

// Checks are run against a project.
type Checks struct {
	Client   *google.Client
	Log      logrus.FieldLogger
	Settings *installconfig.GCP
}

// Demand is what a cluster needs.
type Demand struct {
	InfraID, Domain string
	// Owned is not counted twice, so an install can resume.
	Owned owned.Inventory
	// Network is empty if one is to be made.
	Network google.Link
	// PublicZone is nil if the cluster is not published.
	PublicZone *google.Zone
	Machines   []Machines
}

// Machines are alike. Count is how many are still to be made.
type Machines struct {
	Name, Type, DiskType string
	Zones                []string
	Count, DiskSize      int
	Spot                 bool
	GPUs                 []installconfig.GCPAccelerator
}

func (c Checks) hostProject() string {
	return cmp.Or(c.Settings.NetworkProjectID, c.Settings.ProjectID)
}

// Room checks the machine types, DNS and quotas, and reports all problems at once.
func (c Checks) Room(ctx context.Context, d Demand) error {
	return checks.Run(ctx, c.Log,
		checks.Check{What: "the machine types", Run: func(ctx context.Context) ([]string, error) { return c.offered(ctx, d) }},
		checks.Check{What: "the public records", Run: func(ctx context.Context) ([]string, error) { return c.PublicRecords(ctx, d), nil }},
		checks.Check{What: "the private zones", Run: func(ctx context.Context) ([]string, error) { return c.privateZones(ctx, d) }},
		checks.Check{What: "the quotas", Run: func(ctx context.Context) ([]string, error) { return c.quotas(ctx, d) }},
	)
}

func (c Checks) offered(ctx context.Context, d Demand) (problems []string, err error) {
	region, err := c.Client.Region(ctx, c.Settings.ProjectID, c.Settings.Region)
	if err != nil {
		return nil, err
	}
	for _, m := range d.Machines {
		for _, zone := range m.Zones {
			problem := fmt.Sprintf("%s has no zone %s; choose among %s", region.Name, zone, strings.Join(region.ZoneNames(), ", "))
			if slices.Contains(region.ZoneNames(), zone) {
				if problem, err = c.offeredIn(ctx, m, zone); err != nil {
					return problems, err
				}
			}
			if problem != "" {
				problems = append(problems, m.Name+": "+problem)
			}
		}
	}
	return slices.Compact(problems), nil
}

func (c Checks) offeredIn(ctx context.Context, m Machines, zone string) (problem string, err error) {
	kind, err := c.Client.MachineType(ctx, c.Settings.ProjectID, zone, m.Type)
	switch {
	case google.IsNotFound(err):
		return fmt.Sprintf("%s does not offer the machine type %s; choose another type, or other zones", zone, m.Type), nil
	case err != nil:
		return "", err
	case kind.Architecture == "ARM64":
		return fmt.Sprintf("the machine type %s is ARM64, and the cluster's programs are x86_64; choose another type", m.Type), nil
	}
	for _, gpu := range m.GPUs {
		_, err := google.Get[struct{}](ctx, c.Client, google.Compute.URL("projects/"+c.Settings.ProjectID+"/zones/"+zone+"/acceleratorTypes/"+gpu.Type))
		if google.IsNotFound(err) {
			return fmt.Sprintf("%s does not offer the accelerator %s; give the pool zones that do", zone, gpu.Type), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

// PublicRecords refuses where it cannot look, since OpenTofu may write over another cluster's records.
func (c Checks) PublicRecords(ctx context.Context, d Demand) (problems []string) {
	if d.PublicZone == nil {
		return nil
	}
	for _, name := range owned.PublicNames(d.Domain) {
		records, err := c.Client.Records(ctx, *d.PublicZone, name)
		if err != nil {
			problems = append(problems, fmt.Sprintf("the records of the zone %s cannot be read: %v", d.PublicZone.Name, err))
		}
		if slices.ContainsFunc(records, func(r google.Record) bool { return (r.Type == "A" || r.Type == "CNAME") && !d.Owned.PointsHere(r) }) {
			problems = append(problems, fmt.Sprintf("the zone %s already has a record %s; destroy the cluster that it belongs to, delete it, or choose another name", d.PublicZone.Name, name))
		}
	}
	return slices.Compact(problems)
}

func (c Checks) privateZones(ctx context.Context, d Demand) (problems []string, err error) {
	if d.Network == "" {
		return nil, nil
	}
	zones, err := c.Client.Zones(ctx, c.hostProject())
	for _, zone := range zones {
		for _, network := range zone.Private.Networks {
			if zone.DNSName == d.Domain+"." && network.URL.Path() == d.Network.Path() && zone.Description != owned.Description(d.InfraID) {
				problems = append(problems, fmt.Sprintf("the network %s already has the private zone %s for %s; destroy the cluster that it belongs to, or choose another name",
					d.Network.Name(), zone.Name, d.Domain))
			}
		}
	}
	return problems, err
}
