package digitalocean

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/digitalocean/godo"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

var (
	_ platform.Stopper       = (*Platform)(nil)
	_ platform.MasterManager = (*Platform)(nil)
)

// shutdownTime is how long a droplet gets to shut down before it loses its power.
const shutdownTime = 3 * time.Minute

func created(d godo.Droplet) time.Time {
	at, _ := time.Parse(time.RFC3339, d.Created) // zero means unknown
	return at
}

// nodes leaves out the bootstrap machine, and a droplet that the user gave the tag of all nodes.
func (p *Platform) nodes(ctx context.Context, cluster platform.Cluster) (account.Account, []godo.Droplet, error) {
	a, err := p.open()
	if err != nil {
		return a, nil, err
	}
	marks := account.Marks(cluster.Metadata.InfraID)
	all, err := a.OwnDroplets(ctx, marks)
	return a, slices.DeleteFunc(all, func(d godo.Droplet) bool { return !marks.Has(d, account.Master) && !marks.Has(d, account.Worker) }), err
}

// Machines implements platform.MachineManager.
func (p *Platform) Machines(ctx context.Context, cluster platform.Cluster) (machines []platform.Machine, err error) {
	_, nodes, err := p.nodes(ctx, cluster)
	for _, d := range nodes {
		address, _ := netip.ParseAddr(account.PrivateAddress(d)) // a new one has none
		machines = append(machines, platform.Machine{Name: d.Name, Address: address, Running: d.Status != "off", Created: created(d)})
	}
	return machines, err
}

// DeleteWorker implements platform.MachineManager.
func (p *Platform) DeleteWorker(ctx context.Context, cluster platform.Cluster, worker platform.Machine) error {
	a, nodes, err := p.nodes(ctx, cluster)
	if d, exists := account.Find(nodes, func(d godo.Droplet) bool { return d.Name == worker.Name }); exists {
		return a.DeleteDroplet(ctx, d)
	}
	return err
}

// DeleteMaster implements platform.MasterManager. The balancer follows the masters' tag.
func (p *Platform) DeleteMaster(ctx context.Context, cluster platform.Cluster, master platform.Machine) error {
	return p.DeleteWorker(ctx, cluster, master)
}

// Start implements platform.MachineManager.
func (p *Platform) Start(ctx context.Context, cluster platform.Cluster) (started []string, err error) {
	a, nodes, err := p.nodes(ctx, cluster)
	var all errgroup.Group
	for _, d := range nodes {
		if d.Status == "off" && !slices.Contains(cluster.LeaveOff, d.Name) {
			started = append(started, d.Name)
			all.Go(func() error { return setPower(ctx, a, d, "active", a.DropletActions.PowerOn) })
		}
	}
	if err := errors.Join(err, all.Wait()); err != nil {
		return nil, err
	}
	return started, nil
}

// Stop implements platform.Stopper.
func (p *Platform) Stop(ctx context.Context, cluster platform.Cluster, machines []platform.Machine) error {
	a, nodes, err := p.nodes(ctx, cluster)
	var all errgroup.Group
	for _, d := range nodes {
		if !slices.ContainsFunc(machines, func(m platform.Machine) bool { return m.Name == d.Name }) {
			continue
		}
		all.Go(func() error {
			patience, cancel := context.WithTimeout(ctx, shutdownTime)
			defer cancel()
			if err := setPower(patience, a, d, "off", a.DropletActions.Shutdown); err == nil || patience.Err() == nil {
				return err
			}
			return setPower(ctx, a, d, "off", a.DropletActions.PowerOff)
		})
	}
	return errors.Join(err, all.Wait())
}

// setPower asks until the droplet has a status. A droplet refuses an action while another is under way.
func setPower(ctx context.Context, a account.Account, d godo.Droplet, status string, act func(context.Context, int) (*godo.Action, *godo.Response, error)) error {
	return account.Await(ctx, fmt.Sprintf("the droplet %s to be %s", d.Name, status), func() (bool, error) {
		now, _, err := a.Droplets.Get(ctx, d.ID)
		if err != nil || now.Status == status {
			return true, err
		}
		if _, _, err := act(ctx, d.ID); !account.IsUnknown(err) && !account.HasStatus(err, http.StatusUnprocessableEntity) {
			return false, err
		}
		return false, nil
	})
}
