package digitalocean

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/digitalocean/godo"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
	"github.com/installer/installer/pkg/platform/internal/checks"
)

// Check implements platform.Provisioner.
func (p *Platform) Check(ctx context.Context, cluster platform.Cluster) error {
	l, err := p.layOut(ctx, cluster)
	if err != nil {
		return err
	}
	images, err := l.findImages(ctx)
	if err != nil {
		return err
	}
	return checks.Run(ctx, p.log,
		checks.Check{What: "the droplet limit", Run: l.checkLimit},
		checks.Check{What: "the sizes", Run: func(ctx context.Context) ([]string, error) { return l.checkSizes(ctx, images) }},
		checks.Check{What: "the VPC", Run: l.checkVPC},
		checks.Check{What: "the domain's name servers", Run: l.checkDelegation},
	)
}

// checkDelegation only warns, as this host's DNS may have its own view of the domain.
func (l *layout) checkDelegation(ctx context.Context) ([]string, error) {
	zone := l.found.Names.Zone
	servers, err := net.DefaultResolver.LookupNS(ctx, zone+".")
	if err == nil && !slices.ContainsFunc(servers, func(ns *net.NS) bool { return strings.HasSuffix(ns.Host, ".digitalocean.com.") }) {
		l.log.Warnf("%s does not seem to be delegated to DigitalOcean. Until it is, no machine can find api-int and boot", zone)
	}
	return nil, err
}

func (l *layout) checkLimit(ctx context.Context) ([]string, error) {
	needed := len(l.missing())
	own, _, err := l.api.Account.Get(ctx)
	if err != nil || needed == 0 {
		return nil, err
	} else if own.Status == "locked" {
		return []string{"the account is locked: " + own.StatusMessage}, nil
	}
	_, response, err := l.api.Droplets.List(ctx, &godo.ListOptions{PerPage: 1})
	if err != nil || response.Meta == nil || response.Meta.Total+needed <= own.DropletLimit {
		return nil, err
	}
	return []string{fmt.Sprintf("the cluster needs %d more droplets, and the account has %d of the %d that it may; ask DigitalOcean for more, or lower replicas",
		needed, response.Meta.Total, own.DropletLimit)}, nil
}

func (l *layout) checkSizes(ctx context.Context, images map[string]godo.Image) (problems []string, err error) {
	regions, err := account.All(ctx, l.api.Regions.List)
	if err != nil {
		return nil, err
	}
	region := l.settings.Region
	if !slices.ContainsFunc(regions, func(r godo.Region) bool { return r.Slug == region && (r.Available || len(l.missing()) == 0) }) {
		return []string{fmt.Sprintf("there is no region %s that takes new droplets; `doctl compute region list` shows them", region)}, nil
	}
	sizes, err := account.All(ctx, l.api.Sizes.List)
	if err != nil {
		return nil, err
	}
	for _, d := range l.missing() {
		switch size, _ := account.Find(sizes, func(s godo.Size) bool { return s.Slug == d.Size }); {
		case !size.Available || !slices.Contains(size.Regions, region):
			problems = append(problems, fmt.Sprintf("the pool %s: %s does not offer the size %s; `doctl compute size list` shows them", d.pool, region, d.Size))
		case size.GPUInfo != nil:
			problems = append(problems, fmt.Sprintf("the pool %s: the size %s has a GPU, and DigitalOcean does not list such droplets by tag; choose another", d.pool, d.Size))
		case size.Memory < 2048 && d.role() == account.Master:
			problems = append(problems, fmt.Sprintf("the size %s has %d MiB, and a master needs 2048", d.Size, size.Memory))
		case size.Disk < images[d.Image].MinDiskSize:
			problems = append(problems, fmt.Sprintf("the pool %s: the size %s has a disk of %d GB, and the image needs %d", d.pool, d.Size, size.Disk, images[d.Image].MinDiskSize))
		}
	}
	return slices.Compact(problems), nil
}

func (l *layout) checkVPC(ctx context.Context) ([]string, error) {
	vpcs, err := account.All(ctx, l.api.VPCs.List)
	if err != nil {
		return nil, err
	}
	network, id := l.Site.MachineNetwork[0], l.vpcID()
	own, exists := account.Find(vpcs, func(v *godo.VPC) bool { return v.ID == id })
	other, taken := account.Find(vpcs, func(v *godo.VPC) bool { return rangeOf(v).Overlaps(network) })
	switch {
	case id == "" && taken:
		return []string{fmt.Sprintf("the machine network %s overlaps the VPC %s; set networking.machineNetwork to a free range", network, other.Name)}, nil
	case id == "":
	case !exists || own.RegionSlug != l.settings.Region:
		return []string{fmt.Sprintf("%s has no VPC %s", l.settings.Region, id)}, nil
	case rangeOf(own) != network:
		return []string{fmt.Sprintf("the VPC has the range %s; give that as networking.machineNetwork, or leave the key out", own.IPRange)}, nil
	}
	return nil, nil
}
