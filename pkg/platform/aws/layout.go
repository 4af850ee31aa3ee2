package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// bootstrapTypes have 2 GiB. Where neither is offered, the bootstrap machine is like a master.
var bootstrapTypes = []string{"t3.small", "t3a.small"}

// layout is a cluster's manifests, resolved against the account. In JSON it is variables of the cluster module.
type layout struct {
	// Zones are those that have, or have had, machines.
	Zones []string `json:"zones"`
	// One of New and Existing is set.
	New      *newVPC      `json:"new_vpc"`
	Existing *existingVPC `json:"existing_vpc"`
	// PublicZoneID is empty for a cluster that is not published.
	PublicZoneID string `json:"public_zone_id"`

	Masters   []machine `json:"masters"`
	Groups    []group   `json:"groups"`
	Bootstrap machine   `json:"-"`
	// subnets are the IDs of those in New that exist.
	subnets []string
}

// machine is a single instance.
type machine struct {
	Name string `json:"name"`
	Zone string `json:"zone"`
	instance
}

// group is an autoscaling group.
type group struct {
	Name     string   `json:"name"`
	Pool     string   `json:"pool"`
	Replicas int      `json:"replicas"`
	Zones    []string `json:"zones"`
	Spot     bool     `json:"spot"`
	MaxPrice string   `json:"max_price,omitempty"`
	instance
}

type instance struct {
	Type            string   `json:"type"`
	Image           image    `json:"image"`
	Volume          volume   `json:"volume"`
	SecurityGroups  []string `json:"security_groups,omitempty"`
	TargetGroupARNs []string `json:"target_group_arns,omitempty"`
}

type volume struct {
	Size      int    `json:"size"`
	Type      string `json:"type"`
	IOPS      int    `json:"iops,omitempty"`
	KMSKeyARN string `json:"kms_key_arn,omitempty"`
}

func (l layout) published() bool { return l.PublicZoneID != "" }

func (l layout) hasGroup(name string) bool {
	return slices.ContainsFunc(l.Groups, func(g group) bool { return g.Name == name })
}

// layOut only reads from the account.
func (p *Platform) layOut(ctx context.Context, a *account.Account, cluster platform.Cluster) (layout, error) {
	l := layout{Groups: []group{}}
	if err := l.placeMachines(ctx, a, cluster); err != nil {
		return l, err
	}
	applied, err := p.modules(cluster).Applied()
	if err != nil {
		return l, err
	}
	switch {
	case !cluster.BootstrapGone && !cluster.Restoring && !applied.Launch:
	case len(cluster.Config.Platform.AWS.Subnets) > 0:
		l.Zones = sortedSet(append(l.Zones, applied.Zones...))
	default:
		if err := l.keepSubnets(ctx, a, cluster); err != nil {
			return l, err
		}
	}
	if i := slices.IndexFunc(l.Zones, isEdgeZone); i >= 0 {
		return l, fmt.Errorf("%s is a Local or Wavelength Zone, which the cluster's network load balancers cannot serve; choose other zones", l.Zones[i])
	}
	if cluster.Config.Publish == "External" {
		if l.PublicZoneID, err = a.PublicZone(ctx, cluster.Config.BaseDomain); err != nil {
			return l, err
		}
	}
	if err := l.placeNetwork(ctx, a, cluster.Config); err != nil {
		return l, err
	}
	err = l.placeBootstrap(ctx, a, cluster.Metadata.InfraID)
	return l, err
}

func (l *layout) placeMachines(ctx context.Context, a *account.Account, cluster platform.Cluster) error {
	known := images{account: a, osImage: cluster.Config.Platform.AWS.OSImage, found: map[string]image{}}
	resolve := func(name string, value json.RawMessage) (installconfig.AWSPool, instance, error) {
		s, err := machines.DecodeSpec[spec](value)
		if err != nil {
			return installconfig.AWSPool{}, instance{}, fmt.Errorf("%s: %w", name, err)
		}
		settings := s.settings()
		l.Zones = sortedSet(append(l.Zones, settings.Zones...))
		boot, err := known.find(ctx, cmp.Or(cluster.OSImage, settings.AMIID))
		if size := settings.RootVolume.Size; err == nil && size < boot.size {
			err = fmt.Errorf("%s: a root volume of %d GiB cannot hold the image %s; give it at least %d", name, size, boot.ID, boot.size)
		}
		return settings, instance{
			Type: settings.Type, Image: boot, Volume: volume(settings.RootVolume),
			SecurityGroups: settings.AdditionalSecurityGroupIDs, TargetGroupARNs: settings.TargetGroupARNs,
		}, err
	}

	for _, m := range cluster.Machines {
		if m.Set != "" {
			continue
		}
		if m.Pool != api.MasterPool {
			return fmt.Errorf("the Machine %s is no master: on AWS, put workers in a MachineSet", m.Name)
		}
		settings, resolved, err := resolve(m.Name, m.Spec)
		if err != nil {
			return err
		}
		l.Masters = append(l.Masters, machine{Name: m.Name, Zone: settings.Zones[0], instance: resolved})
	}
	for _, set := range cluster.Sets {
		settings, resolved, err := resolve(set.Name, set.Spec)
		if err != nil {
			return err
		}
		g := group{Name: set.Name, Pool: set.Pool, Replicas: set.Replicas, Zones: settings.Zones, instance: resolved}
		if spot := settings.SpotMarketOptions; spot != nil {
			g.Spot, g.MaxPrice = true, spot.MaxPrice
		}
		l.Groups = append(l.Groups, g)
	}
	return nil
}

// keepSubnets takes in the subnets that the installer has made, since they may have machines.
func (l *layout) keepSubnets(ctx context.Context, a *account.Account, cluster platform.Cluster) error {
	infraID := cluster.Metadata.InfraID
	subnets, err := account.All(ctx, ec2.NewDescribeSubnetsPaginator(a.EC2, &ec2.DescribeSubnetsInput{Filters: ownedBy(infraID)}),
		func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets })
	if err != nil || len(subnets) == 0 {
		return err
	}
	l.New = &newVPC{CIDR: cluster.Config.Networking.MachineNetwork[0].CIDR, Private: map[string]netip.Prefix{}, Public: map[string]netip.Prefix{}}
	for _, subnet := range subnets {
		zone := *subnet.AvailabilityZone
		ranges := l.New.Private
		if name := tagValue(subnet.Tags, "Name"); name == infraID+"-public-"+zone {
			ranges = l.New.Public
		} else if name != infraID+"-private-"+zone {
			continue
		}
		if ranges[zone], err = netip.ParsePrefix(*subnet.CidrBlock); err != nil {
			return err
		}
		l.Zones, l.subnets = sortedSet(append(l.Zones, zone)), append(l.subnets, *subnet.SubnetId)
	}
	return nil
}

func (l *layout) placeNetwork(ctx context.Context, a *account.Account, config *installconfig.Config) error {
	if l.New != nil {
		return l.New.extend(l.Zones)
	}
	if len(config.Platform.AWS.Subnets) == 0 {
		vpc, err := divide(config.Networking.MachineNetwork[0].CIDR, l.Zones)
		l.New = &vpc
		return err
	}
	vpc, err := findVPC(ctx, a, config)
	if err != nil {
		return err
	}
	l.Existing = &vpc
	return vpc.covers(l.Zones, l.published())
}

// placeBootstrap puts the bootstrap machine beside the first master, with its image and its volume's key.
func (l *layout) placeBootstrap(ctx context.Context, a *account.Account, infraID string) error {
	offered, err := a.Offerings(ctx, bootstrapTypes)
	if err != nil {
		return err
	}
	l.Bootstrap = l.Masters[0]
	l.Bootstrap.Name = infraID + "-" + api.BootstrapPool
	if i := slices.IndexFunc(bootstrapTypes, func(kind string) bool { return slices.Contains(offered[kind], l.Bootstrap.Zone) }); i >= 0 {
		l.Bootstrap.Type = bootstrapTypes[i]
	}
	return nil
}
