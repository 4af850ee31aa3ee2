package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
	volumelimits "github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/limits"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/limits"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/quotas"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// What data/terraform/openstack/cluster makes. Neutron starts each group with two rules for egress.
const (
	securityGroups     = 3
	securityGroupRules = 36 + 2*securityGroups
	// networkPorts are the router's and the DHCP server's.
	networkPorts = 2
)

// quota is one limit of the project, which is negative where there is none, and what the cluster still needs of it.
type quota struct {
	name              string
	limit, used, need int
}

func (l *layout) checkQuotas(ctx context.Context, log logrus.FieldLogger) error {
	var problems []error
	for _, service := range []struct {
		name string
		read func(context.Context) ([]quota, error)
	}{{"Nova", l.computeQuotas}, {"Neutron", l.networkQuotas}, {"Cinder", l.volumeQuotas}} {
		all, err := service.read(ctx)
		if cloud.IsNotFound(err) || gophercloud.ResponseCodeIs(err, http.StatusForbidden) {
			log.Warnf("%s does not show your quotas, so they are not checked", service.name)
		} else if err != nil {
			problems = append(problems, fmt.Errorf("reading %s's quotas: %w", service.name, err))
		}
		for _, q := range all {
			if free := max(q.limit-q.used, 0); q.limit >= 0 && q.need > free {
				problems = append(problems, fmt.Errorf("quota of %s: the cluster needs %d, and %d of %d are free; free some, or have the quota raised", q.name, q.need, free, q.limit))
			}
		}
	}
	return errors.Join(problems...)
}

// lacking is how many of a kind are still to be made.
func (l *layout) lacking(kind owned.Kind, wanted int) int {
	return max(wanted-len(l.existing.Of(kind)), 0)
}

func (l *layout) computeQuotas(ctx context.Context) ([]quota, error) {
	answer, err := limits.Get(ctx, l.cloud.Compute, nil).Extract()
	if err != nil {
		return nil, err
	}
	var need size
	missing := l.missing(owned.Server)
	for _, s := range missing {
		need.vcpus += s.flavor.VCPUs
		need.ramMiB += s.flavor.RAM
	}
	a := answer.Absolute
	return []quota{
		{"instances", a.MaxTotalInstances, a.TotalInstancesUsed, len(missing)},
		{"vCPUs", a.MaxTotalCores, a.TotalCoresUsed, need.vcpus},
		{"memory (MiB)", a.MaxTotalRAMSize, a.TotalRAMUsed, need.ramMiB},
		{"server groups", a.MaxServerGroups, a.TotalServerGroupsUsed, l.lacking(owned.ServerGroup, 1)},
		{"members of a server group", a.MaxServerGroupMembers, 0, len(l.masters())},
	}, nil
}

func (l *layout) networkQuotas(ctx context.Context) ([]quota, error) {
	q, err := quotas.GetDetail(ctx, l.cloud.Network, l.cloud.ProjectID).Extract()
	if err != nil {
		return nil, err
	}
	of := func(name string, detail quotas.QuotaDetail, need int) quota {
		return quota{name, detail.Limit, detail.Used + detail.Reserved, need}
	}
	all := []quota{
		of("networks", q.Network, l.lacking(owned.Network, 1)),
		of("subnets", q.Subnet, l.lacking(owned.Subnet, 1)),
		of("routers", q.Router, l.lacking(owned.Router, 1)),
		of("ports", q.Port, len(l.missing(owned.Port))+networkPorts*l.lacking(owned.Subnet, 1)),
		of("security groups", q.SecurityGroup, l.lacking(owned.SecurityGroup, securityGroups)),
		of("security group rules", q.SecurityGroupRule, securityGroupRules*l.lacking(owned.SecurityGroup, 1)),
	}
	if !l.settings.APIFloatingIP.IsValid() && !l.settings.UserManaged() {
		all = append(all, of("floating IPs", q.FloatingIP, l.lacking(owned.FloatingIP, 1)))
	}
	// Where Neutron keeps no quota of trunks, its answer has none.
	if l.trunks && q.Trunk != (quotas.QuotaDetail{}) {
		all = append(all, of("trunks", q.Trunk, l.lacking(owned.Trunk, len(l.nodes))))
	}
	return all, nil
}

func (l *layout) volumeQuotas(ctx context.Context) ([]quota, error) {
	missing := slices.DeleteFunc(l.missing(owned.Volume), func(s server) bool { return s.RootVolume == nil })
	if len(missing) == 0 || l.cloud.Volume == nil {
		return nil, nil
	}
	answer, err := volumelimits.Get(ctx, l.cloud.Volume).Extract()
	if err != nil {
		return nil, err
	}
	gibibytes := 0
	for _, s := range missing {
		gibibytes += s.RootVolume.DiskSize
	}
	a := answer.Absolute
	return []quota{
		{"volumes", a.MaxTotalVolumes, a.TotalVolumesUsed, len(missing)},
		{"volume storage (GiB)", a.MaxTotalVolumeGigabytes, a.TotalGigabytesUsed, gibibytes},
	}, nil
}
