package local

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

// startsAtOnce limits how many machines are being started at one time.
const startsAtOnce = 8

// Machines implements platform.MachineManager.
func (*Platform) Machines(ctx context.Context, spec platform.Cluster) ([]platform.Machine, error) {
	c, r, err := openRecorded(spec)
	if err != nil {
		return nil, err
	}
	nodes, err := c.nodes()
	if err != nil {
		return nil, err
	}
	var machines []platform.Machine
	for _, node := range nodes {
		m := platform.Machine{Name: node.Name, Created: node.Created(), DiskLost: !node.HasDisk()}
		if index, ok := r.places[node.Name]; ok && r.prefix.IsValid() {
			m.Address = api.Host(r.prefix, index)
		}
		if m.Running, err = node.Running(ctx); err != nil {
			return nil, err
		}
		machines = append(machines, m)
	}
	return machines, nil
}

// Start implements platform.MachineManager. It leaves a machine that Ignition has not configured to Provision.
func (p *Platform) Start(ctx context.Context, spec platform.Cluster) ([]string, error) {
	c, r, err := openRecorded(spec)
	if err != nil {
		return nil, err
	}
	stopped, err := c.stopped(ctx, r)
	stopped = slices.DeleteFunc(stopped, func(m placed) bool { return slices.Contains(spec.LeaveOff, m.Name) })
	if err != nil || len(stopped) == 0 {
		return nil, err
	}
	if err := c.group().Prepare(ctx, p.log); err != nil {
		return nil, err
	}
	n, err := c.openNetwork(r.prefix)
	if err != nil {
		return nil, err
	}
	folders, err := hostFolders(spec)
	if err != nil {
		return nil, err
	}
	if err := c.forwardPorts(shared(spec), r.prefix, r.gateway.Machines); err != nil {
		return nil, err
	}
	var names []string
	var group errgroup.Group
	group.SetLimit(startsAtOnce)
	for _, s := range stopped {
		m := c.machine(s.Name)
		spec, prepare := m.NodeSpec(folders...), func(string) error { return nil }
		if m == c.gateway() {
			spec, prepare = m.GatewaySpec(m.Layer()+api.ReleaseDir), p.prepareGateway(m, r.gateway)
		}
		names = append(names, m.Name)
		group.Go(func() error {
			if err := m.Resume(ctx, spec, prepare, n.connector(s.index)); err != nil {
				return fmt.Errorf("starting %s: %w", m.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p.catchUp(ctx, c)
	return names, nil
}

// stopped lists the machines that are complete and off, the gateway first.
func (c cluster) stopped(ctx context.Context, r record) ([]placed, error) {
	nodes, err := c.nodes()
	if err != nil {
		return nil, err
	}
	var complete []placed
	if r.gateway.Address.IsValid() {
		complete = append(complete, placed{api.Machine{Name: c.gateway().Name}, gatewayIndex})
	}
	if c.hasBootstrap() {
		complete = append(complete, placed{api.Machine{Name: c.bootstrap().Name}, bootstrapIndex})
	}
	for _, m := range nodes {
		if index, ok := r.places[m.Name]; ok && m.Configured() {
			complete = append(complete, placed{api.Machine{Name: m.Name}, index})
		}
	}
	return c.notRunning(ctx, complete)
}

// DeleteWorker implements platform.MachineManager. The worker's address stays reserved until the next Provision.
func (*Platform) DeleteWorker(ctx context.Context, spec platform.Cluster, worker platform.Machine) error {
	return deleteNode(ctx, spec, worker.Name, false)
}

// DeleteMaster implements platform.MasterManager.
func (*Platform) DeleteMaster(ctx context.Context, spec platform.Cluster, master platform.Machine) error {
	return deleteNode(ctx, spec, master.Name, true)
}

func deleteNode(ctx context.Context, spec platform.Cluster, name string, master bool) error {
	c, r, err := openRecorded(spec)
	if err != nil {
		return err
	}
	nodes, err := c.nodes()
	if err != nil || !slices.ContainsFunc(nodes, func(m container.Machine) bool { return m.Name == name }) {
		return err
	}
	if !master && r.pool(name) == api.MasterPool {
		return fmt.Errorf("%s is a master, and only workers can be deleted", name)
	}
	if err := c.machine(name).Delete(ctx); err != nil {
		return fmt.Errorf("deleting %s: %w", name, err)
	}
	return nil
}

func openRecorded(spec platform.Cluster) (cluster, record, error) {
	c, err := openCluster(spec.Metadata)
	if err != nil {
		return c, record{}, err
	}
	r, err := c.readRecord(spec)
	return c, r, err
}
