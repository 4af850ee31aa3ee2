package local

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

// ignitionTimeout ends the wait for what takes seconds, and what Ignition would retry for ever.
const ignitionTimeout = 5 * time.Minute

// Provision implements platform.Provisioner. It returns when Ignition has configured every machine.
func (p *Platform) Provision(ctx context.Context, spec platform.Cluster) (platform.Provisioned, error) {
	return platform.Provisioned{}, p.provision(ctx, spec)
}

func (p *Platform) provision(ctx context.Context, spec platform.Cluster) error {
	c, r, err := openRecorded(spec)
	if err != nil {
		return err
	}
	if r.prefix != spec.Site.MachineNetwork[0] {
		return fmt.Errorf("cluster %s has the machine network %s, but this directory has %s: use the directory that made the cluster",
			c.infraID, r.prefix, spec.Site.MachineNetwork[0])
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	_ = os.WriteFile(c.path(directoryFile), []byte(spec.Dir), 0o600) // only `list clusters` reads it
	all, err := c.place(r, spec.Machines)
	if err != nil {
		return err
	}
	if spec.Restoring {
		if err := os.RemoveAll(c.bootstrapGone()); err != nil {
			return err
		}
	}
	wanted := slices.Clone(all[:len(spec.Machines)])
	if c.hasBootstrap() || !spec.BootstrapGone && !exists(c.bootstrapGone()) {
		bootstrap := placed{api.Machine{Name: c.bootstrap().Name, Pool: api.BootstrapPool}, bootstrapIndex}
		all, wanted = slices.Insert(all, 0, bootstrap), slices.Insert(wanted, 0, bootstrap)
	}
	off, err := c.notRunning(ctx, wanted)
	if err != nil {
		return err
	}
	gatewayRuns, err := c.gateway().Running(ctx)
	if err != nil {
		return err
	}
	// Prepare checks every file of the image, which is too slow for a run that starts nothing.
	if len(off) > 0 || !gatewayRuns {
		if err := c.group().Prepare(ctx, p.log); err != nil {
			return err
		}
	}
	n, err := c.openNetwork(r.prefix)
	if err != nil {
		return err
	}
	config := gatewayConfig(n, cmp.Or(r.gateway.Domain, spec.Config.ClusterDomain()), all)
	if err := c.forwardPorts(shared(spec), r.prefix, config.Machines); err != nil {
		return err
	}
	if err := p.provisionGateway(ctx, c, n, spec, config); err != nil {
		return fmt.Errorf("starting the gateway: %w", err)
	}
	if err := p.startNodes(ctx, c, n, spec, off); err != nil {
		return err
	}
	if err := p.waitForIgnition(ctx, c, wanted); err != nil {
		return err
	}
	p.catchUp(ctx, c)
	return c.removeUnusedLayers()
}

func (c cluster) notRunning(ctx context.Context, machines []placed) ([]placed, error) {
	var off []placed
	for _, m := range machines {
		if running, err := c.machine(m.Name).Running(ctx); err != nil {
			return nil, err
		} else if !running {
			off = append(off, m)
		}
	}
	return off, nil
}

func (p *Platform) startNodes(ctx context.Context, c cluster, n network, spec platform.Cluster, machines []placed) error {
	for _, machine := range machines {
		if m := c.machine(machine.Name); !m.HasDisk() {
			layer, err := c.nodeLayer(ctx, spec)
			if err != nil {
				return err
			} else if spec.FetchRelease {
				layer = c.path(emptyLayer)
			}
			// A deletion that was cut short may have left pods' files.
			if err := m.Delete(ctx); err != nil {
				return err
			}
			if err := m.SetLayer(ctx, layer); err != nil {
				return err
			}
		}
	}
	folders, err := hostFolders(spec)
	if err != nil && machines != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(startsAtOnce)
	for _, m := range machines {
		group.Go(func() error {
			if err := startNode(ctx, c.machine(m.Name), n, m.index, platform.IgnitionFile(spec.Dir, m.Pool), folders); err != nil {
				return fmt.Errorf("starting %s: %w", m.Name, err)
			}
			p.log.Infof("Machine %s is at %s", m.Name, api.Host(n.prefix, m.index))
			return nil
		})
	}
	return group.Wait()
}

func startNode(ctx context.Context, m container.Machine, n network, index int, ignitionFile string, folders []container.HostFolder) error {
	prepare := func(root string) error {
		if m.Configured() {
			return nil
		}
		config, err := os.ReadFile(ignitionFile)
		if err != nil {
			return err
		}
		return container.FirstBoot{
			Ignition:  config,
			Hostname:  m.Name,
			Address:   api.Host(n.prefix, index),
			Resolvers: []netip.Addr{api.Host(n.prefix, gatewayIndex)},
		}.Write(root)
	}
	return m.Start(ctx, m.NodeSpec(folders...), prepare, n.connector(index))
}

func (p *Platform) waitForIgnition(ctx context.Context, c cluster, machines []placed) error {
	if !slices.ContainsFunc(machines, func(m placed) bool { return !c.machine(m.Name).Configured() }) {
		return nil
	}
	p.log.Infof("Waiting up to %s for Ignition to configure the machines...", ignitionTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, ignitionTimeout, fmt.Errorf("timed out after %s", ignitionTimeout))
	defer cancel()
	for _, m := range machines {
		if err := c.machine(m.Name).WaitForIgnition(ctx); err != nil {
			return err
		}
	}
	return nil
}
