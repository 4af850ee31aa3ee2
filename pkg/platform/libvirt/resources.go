package libvirt

import (
	"context"
	"errors"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/clusterlist"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// The order of deletion. The bootstrap machine leaves DNS first, so that no machine is sent to a dead address.
const (
	recordOrder = iota
	domainOrder
	volumeOrder
	lastOrder
)

// inventory collects the resources of one cluster.
type inventory struct {
	daemon  *daemon.Daemon
	infraID string
	found   []platform.Resource
}

// Resources implements platform.Provisioner.
func (p *Platform) Resources(ctx context.Context, metadata api.Metadata) ([]platform.Resource, error) {
	d, err := p.daemon(metadata.Libvirt.URI)
	if err != nil {
		return nil, err
	}
	return daemon.Ask(ctx, d, func(c daemon.Conn) ([]platform.Resource, error) {
		i := &inventory{daemon: d, infraID: metadata.InfraID}
		err := errors.Join(i.domains(c), i.networks(c), i.storage(c))
		return i.found, err
	})
}

func (i *inventory) add(r platform.Resource, remove func(daemon.Conn) error) {
	r.Delete = func(ctx context.Context) error { return i.daemon.Do(ctx, remove) }
	i.found = append(i.found, r)
}

func (i *inventory) domains(c daemon.Conn) error {
	domains, err := c.Domains()
	for _, d := range domains {
		if d.Mark.InfraID == i.infraID {
			i.add(platform.Resource{Kind: "domain", Name: d.Handle.Name, Order: domainOrder, Bootstrap: d.Mark.Bootstrap},
				func(c daemon.Conn) error { return c.RemoveDomain(d) })
		}
	}
	return err
}

func (i *inventory) networks(c daemon.Conn) error {
	networks, err := c.Networks()
	for _, n := range networks {
		if n.Mark.InfraID != i.infraID {
			continue
		}
		i.add(platform.Resource{Kind: "network", Name: n.Name, Order: lastOrder}, func(c daemon.Conn) error { return c.RemoveNetwork(n) })
		if host, ok := n.Host(bootstrapName(i.infraID)); ok {
			i.add(platform.Resource{Kind: "lease and DNS records of", Name: host.Name, Order: recordOrder, Bootstrap: true},
				func(c daemon.Conn) error { return c.RemoveHost(n.Name, host.Name) })
		}
	}
	return err
}

// storage lists the pool and all that lies in it: a volume has no mark but that.
func (i *inventory) storage(c daemon.Conn) error {
	pool, err := c.Pool(i.infraID)
	if daemon.Gone(err) || err == nil && !pool.Marked() {
		return nil
	} else if err != nil {
		return err
	}
	i.add(platform.Resource{Kind: "pool", Name: i.infraID, Order: lastOrder}, func(c daemon.Conn) error {
		if err := removeVolumes(c, i.infraID, func(string) bool { return true }); err != nil {
			return err
		}
		return c.RemovePool(pool)
	})
	if !pool.Active {
		// It shows its volumes only once it is started, and a listing changes nothing.
		i.add(platform.Resource{Kind: "bootstrap volumes, if any, of the stopped pool", Name: i.infraID, Order: volumeOrder, Bootstrap: true},
			func(c daemon.Conn) error { return removeVolumes(c, i.infraID, i.isBootstraps) })
		return nil
	}
	volumes, err := c.Volumes(pool)
	for _, v := range volumes {
		i.add(platform.Resource{Kind: "volume", Name: v.Name, Order: volumeOrder, Bootstrap: i.isBootstraps(v.Name)},
			func(c daemon.Conn) error { return c.RemoveVolume(v) })
	}
	return err
}

func removeVolumes(c daemon.Conn, infraID string, chosen func(name string) bool) error {
	pool, ok, err := startPool(c, infraID)
	if !ok || err != nil {
		return err
	}
	volumes, err := c.Volumes(pool)
	for _, v := range volumes {
		if chosen(v.Name) {
			err = errors.Join(err, c.RemoveVolume(v))
		}
	}
	return err
}

// isBootstraps goes by the volume's name up to the first dot, which is its machine's.
func (i *inventory) isBootstraps(volume string) bool {
	machine, _, _ := strings.Cut(volume, ".")
	return machine == bootstrapName(i.infraID)
}

// Locate implements platform.Finder.
func (*Platform) Locate(at platform.Location, metadata *api.Metadata) error {
	metadata.Libvirt = &api.LibvirtMetadata{URI: at.URI}
	return checkLocation(at)
}

func checkLocation(at platform.Location) error { return at.Only("libvirt", "--uri") }

// Clusters implements platform.Finder.
func (p *Platform) Clusters(ctx context.Context, at platform.Location) ([]platform.Found, error) {
	if err := checkLocation(at); err != nil {
		return nil, err
	}
	d, err := p.daemon(at.URI)
	if err != nil {
		return nil, err
	}
	marks, err := daemon.Ask(ctx, d, allMarks)
	clusters := clusterlist.Oldest{}
	for _, mark := range marks {
		clusters.Add(mark.InfraID, mark.Created)
	}
	return clusters.Found(), err
}

func allMarks(c daemon.Conn) ([]daemon.Mark, error) {
	var marks []daemon.Mark
	domains, domainsErr := c.Domains()
	for _, d := range domains {
		marks = append(marks, d.Mark)
	}
	networks, networksErr := c.Networks()
	for _, n := range networks {
		marks = append(marks, n.Mark)
	}
	pools, poolsErr := c.Pools()
	for _, pool := range pools {
		if pool.Marked() {
			marks = append(marks, daemon.Mark{InfraID: pool.Handle.Name})
		}
	}
	return marks, errors.Join(domainsErr, networksErr, poolsErr)
}
