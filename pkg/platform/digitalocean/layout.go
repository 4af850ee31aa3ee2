package digitalocean

import (
	"context"
	"fmt"
	"slices"

	"github.com/digitalocean/godo"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

// layout is what a cluster should have, beside what it has.
type layout struct {
	platform.Cluster
	log      logrus.FieldLogger
	api      account.Account
	settings *installconfig.DigitalOcean
	marks    account.Marks
	found    account.Inventory
	// droplets has the bootstrap machine first, unless that is gone.
	droplets []droplet
	// images are those of the droplets that are still to be made, once they are ready.
	images map[string]godo.Image
}

type droplet struct {
	name, pool string
	spec
}

func (d droplet) role() string {
	if d.pool == api.MasterPool || d.pool == api.BootstrapPool {
		return d.pool
	}
	return account.Worker
}

// layOut only reads from the account.
func (p *Platform) layOut(ctx context.Context, cluster platform.Cluster) (l *layout, err error) {
	l = &layout{Cluster: cluster, log: p.log, settings: cluster.Config.Platform.DigitalOcean, marks: account.Marks(cluster.Metadata.InfraID)}
	for _, m := range cluster.Machines {
		s, err := machines.DecodeSpec[spec](m.Spec)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		l.droplets = append(l.droplets, droplet{m.Name, m.Pool, s})
	}
	if master, ok := account.Find(l.droplets, func(d droplet) bool { return d.pool == api.MasterPool }); ok && !cluster.BootstrapGone {
		l.droplets = slices.Insert(l.droplets, 0, droplet{cluster.Metadata.InfraID + "-" + api.BootstrapPool, api.BootstrapPool, master.spec})
	}
	if l.api, err = p.open(); err != nil {
		return nil, err
	}
	if l.found, err = l.api.TakeInventory(ctx, l.marks, cluster.Config.ClusterDomain()); err != nil {
		return nil, err
	}
	if l.found.Names.Zone == "" {
		return nil, fmt.Errorf("the account has no domain %s; add it with `doctl compute domain create`, and delegate it to DigitalOcean", cluster.Config.BaseDomain)
	}
	return l, l.found.Names.CheckFree(l.marks)
}

func (l *layout) existing(name string) (godo.Droplet, bool) {
	return account.Find(l.found.Droplets, func(d godo.Droplet) bool { return d.Name == name })
}

// missing are the droplets that are still to be made.
func (l *layout) missing() []droplet {
	return slices.DeleteFunc(slices.Clone(l.droplets), func(d droplet) bool { _, exists := l.existing(d.name); return exists })
}
