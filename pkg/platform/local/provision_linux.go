package local

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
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
	c, err := openCluster(spec.Metadata)
	if err != nil {
		return err
	}
	if err := c.group().Prepare(ctx, p.log); err != nil {
		return err
	}
	if err := shareRelease(ctx, spec.Release, c.group().Layer()); err != nil {
		return err
	}
	n, err := c.openNetwork(spec.Site.MachineNetwork[0])
	if err != nil {
		return err
	}

	var machines []placed
	if !exists(c.bootstrapGone()) {
		machines = append(machines, placed{api.Machine{Name: c.bootstrap().Name, Pool: api.BootstrapPool}, bootstrapIndex})
	}
	if err := p.removeOthers(ctx, c, spec.Machines); err != nil {
		return err
	}
	nodes, err := c.place(spec.Machines)
	if err != nil {
		return err
	}
	machines = append(machines, nodes...)
	if err := p.startGateway(ctx, c, n, spec.Config.ClusterDomain(), machines); err != nil {
		return fmt.Errorf("starting the gateway: %w", err)
	}

	group, starting := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, m := range machines {
		group.Go(func() error {
			if err := startNode(starting, c.machine(m.Name), n, m.index, filepath.Join(spec.Dir, m.Pool+".ign")); err != nil {
				return fmt.Errorf("starting %s: %w", m.Name, err)
			}
			p.log.Infof("Machine %s is at %s", m.Name, api.Host(n.prefix, m.index))
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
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

// removeOthers deletes the workers that the cluster no longer has.
func (p *Platform) removeOthers(ctx context.Context, c cluster, wanted []api.Machine) error {
	existing, err := c.group().Machines()
	if err != nil {
		return err
	}
	for _, m := range existing {
		if m == c.gateway() || m == c.bootstrap() || slices.ContainsFunc(wanted, func(w api.Machine) bool { return w.Name == m.Name }) {
			continue
		}
		if err := m.Delete(ctx); err != nil {
			return fmt.Errorf("deleting %s: %w", m.Name, err)
		}
		p.log.Infof("Deleted machine %s", m.Name)
	}
	return nil
}

func (p *Platform) startGateway(ctx context.Context, c cluster, n network, domain string, machines []placed) error {
	config := api.GatewayConfig{Domain: domain, Address: api.Host(n.prefix, gatewayIndex), Resolvers: hostResolvers(), ReleaseDir: api.ReleaseDir}
	for _, m := range machines {
		config.Machines = append(config.Machines, api.GatewayMachine{Machine: m.Machine, Address: api.Host(n.prefix, m.index)})
	}
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	prepare := func(root string) error {
		if len(config.Resolvers) == 0 {
			p.log.Warn("This host has no DNS server that machines can reach, so they resolve only the cluster's own names")
		}
		return container.WriteFile(root, api.GatewayConfigFile, text, 0o600)
	}
	m := c.gateway()
	if err := m.Start(ctx, m.GatewaySpec(c.group().Layer()+api.ReleaseDir), prepare, func(pid int) error { return n.attach(pid, gatewayIndex) }); err != nil {
		return err
	}
	// One that was running already reads the file again.
	return container.WriteFile(m.Root(), api.GatewayConfigFile, text, 0o600)
}

func startNode(ctx context.Context, m container.Machine, n network, index int, ignitionFile string) error {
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
	return m.Start(ctx, m.NodeSpec(), prepare, func(pid int) error { return n.attach(pid, index) })
}
