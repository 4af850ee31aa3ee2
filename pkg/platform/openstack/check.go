package openstack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumetypes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/availabilityzones"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/layer3/floatingips"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/groups"

	"github.com/installer/installer/internal/osimage"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// size is what a machine needs, or has.
type size struct{ vcpus, ramMiB, diskGiB int }

var (
	masterSize = size{vcpus: 2, ramMiB: 4096, diskGiB: 15}
	workerSize = size{vcpus: 1, ramMiB: 2048, diskGiB: 15}
)

func (s size) String() string {
	return fmt.Sprintf("%d vCPUs, %d MiB of memory and %d GiB of disk", s.vcpus, s.ramMiB, s.diskGiB)
}

func (s size) covers(need size) bool {
	return s.vcpus >= need.vcpus && s.ramMiB >= need.ramMiB && s.diskGiB >= need.diskGiB
}

// Check implements platform.Provisioner.
func (p *Platform) Check(ctx context.Context, cluster platform.Cluster) error {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return err
	}
	if len(l.settings.ExternalDNS) == 0 && !l.BootstrapGone {
		p.log.Warn("platform.openstack.externalDNS is not set, and cannot be added later. The install needs none, " +
			"but nodes can pull images only if the cloud's own DNS forwards, which Neutron's does not by default")
	}
	return errors.Join(
		l.checkState(), l.checkSizes(), l.checkZones(ctx), l.checkSecurityGroups(ctx), l.checkVolumes(ctx),
		l.checkFloatingIP(ctx), l.checkImageSource(ctx), l.checkFlatcar(p.log), l.checkQuotas(ctx, p.log),
	)
}

func (l *layout) checkSizes() error {
	var problems findings
	for _, s := range l.nodes {
		need := workerSize
		if s.role == masterRole {
			need = masterSize
		}
		need.ramMiB, need.diskGiB = max(need.ramMiB, l.image.MinRAMMegabytes), max(need.diskGiB, l.image.MinDiskGigabytes)
		has, what := size{s.flavor.VCPUs, s.flavor.RAM, s.flavor.Disk}, "flavor "+s.Flavor
		if s.RootVolume != nil {
			has.diskGiB, what = s.RootVolume.DiskSize, what+" with its root volume"
		}
		if !has.covers(need) {
			problems.add(fmt.Errorf("pool %s: %s has %s, and a %s needs %s; choose a larger flavor, or a rootVolume for more disk", s.Pool, what, has, s.role, need))
		}
	}
	return problems.err()
}

// checkNamed checks each name that a node gives. It lists nothing if no node gives one.
func checkNamed[T any](ctx context.Context, nodes []server, kind string, names func(server) []string, list func(context.Context) ([]T, error), nameOf func(T) string) error {
	if !slices.ContainsFunc(nodes, func(s server) bool { return len(names(s)) > 0 }) {
		return nil
	}
	all, err := list(ctx)
	if err != nil {
		return err
	}
	var problems findings
	for _, s := range nodes {
		for _, name := range names(s) {
			_, err := choose("pool "+s.Pool, kind, name, all, nameOf)
			problems.add(err)
		}
	}
	return problems.err()
}

func ifSet(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

func (l *layout) checkZones(ctx context.Context) error {
	return checkNamed(ctx, l.nodes, "availability zone", func(s server) []string { return ifSet(s.AvailabilityZone) },
		l.cloud.Zones, func(z availabilityzones.AvailabilityZone) string { return z.ZoneName })
}

func (l *layout) checkSecurityGroups(ctx context.Context) error {
	return checkNamed(ctx, l.nodes, "security group with the ID", func(s server) []string { return s.AdditionalSecurityGroupIDs },
		l.cloud.SecurityGroups, func(g groups.SecGroup) string { return g.ID })
}

func (l *layout) checkVolumes(ctx context.Context) error {
	nodes := slices.DeleteFunc(slices.Clone(l.nodes), func(s server) bool { return s.RootVolume == nil })
	if len(nodes) > 0 && l.cloud.Volume == nil {
		return fmt.Errorf("pool %s: region %s has no Cinder; remove rootVolume, and choose a flavor with a disk", nodes[0].Pool, l.cloud.Region)
	}
	return errors.Join(
		checkNamed(ctx, nodes, "volume type", func(s server) []string { return ifSet(s.RootVolume.VolumeType) },
			l.cloud.VolumeTypes, func(t volumetypes.VolumeType) string { return t.Name }),
		checkNamed(ctx, nodes, "volume zone", func(s server) []string { return ifSet(s.RootVolume.AvailabilityZone) },
			l.cloud.VolumeZones, func(name string) string { return name }),
	)
}

func (l *layout) checkFloatingIP(ctx context.Context) error {
	const field = "platform.openstack.apiFloatingIP"
	if !l.settings.APIFloatingIP.IsValid() {
		return nil
	}
	all, err := l.cloud.FloatingIPs(ctx, l.external.ID)
	if err != nil {
		return err
	}
	ip, err := choose(field, "floating IP of yours on "+l.external.Name+" with the address", l.settings.APIFloatingIP.String(),
		all, func(ip floatingips.FloatingIP) string { return ip.FloatingIP })
	if err != nil {
		return err
	}
	if infraID := owned.Mark(ip.Tags).InfraID(); infraID != "" {
		return fmt.Errorf("%s: %s belongs to cluster %s and goes with it; give another", field, ip.FloatingIP, infraID)
	}
	if ip.PortID != "" && !slices.ContainsFunc(l.existing, func(item owned.Item) bool { return item.ID == ip.PortID }) {
		return fmt.Errorf("%s: %s is in use by port %s; free it, or give another", field, ip.FloatingIP, ip.PortID)
	}
	return nil
}

// checkFlatcar goes by the image's name and properties. Only a warning fits Nova's limit, since a cloud does not tell its release.
func (l *layout) checkFlatcar(log logrus.FieldLogger) error {
	description := fmt.Sprint(l.imageSource(), " ", l.image.Properties["os_distro"], " ", l.image.Properties["os_version"])
	if err := osimage.CheckFlatcar(description); err != nil {
		return fmt.Errorf("%s: %w", imageField, err)
	}
	if number, found := osimage.FlatcarRelease(description); found && number < osimage.OldestFlatcarForNova {
		log.Warnf("The image is Flatcar %d. From OpenStack 2024.2, Nova refuses to boot one before %d.2.0", number, osimage.OldestFlatcarForNova)
	}
	return nil
}

func (l *layout) checkImageSource(ctx context.Context) error {
	if l.image.ID != "" {
		return nil
	}
	image, err := osimage.Open(ctx, l.imageSource(), l.Dir)
	if err != nil {
		return fmt.Errorf("%s: %w", imageField, err)
	}
	return image.Close()
}
