package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sync/errgroup"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

// ignitionDone is made by the node image's boot script.
const ignitionDone = "etc/ignition/done"

// placed is a machine with its place in the machine network.
type placed struct {
	api.Machine
	index int
}

// Provision implements platform.Provisioner. It returns when Ignition has configured every machine.
func (p *Platform) Provision(ctx context.Context, spec platform.Cluster) (platform.Provisioned, error) {
	return platform.Provisioned{}, p.provision(ctx, spec)
}

func (p *Platform) provision(ctx context.Context, spec platform.Cluster) error {
	c, err := openCluster(spec.Metadata)
	if err != nil {
		return err
	}
	if err := p.prepareHost(ctx, c, spec); err != nil {
		return err
	}
	n, err := c.openNetwork(spec.Site.MachineNetwork[0])
	if err != nil {
		return err
	}

	var machines []placed
	if !exists(c.bootstrapGone()) {
		machines = append(machines, placed{api.Machine{Name: c.bootstrap().name, Pool: api.BootstrapPool}, bootstrapIndex})
	}
	for i, m := range spec.Machines {
		machines = append(machines, placed{m, firstNodeIndex + i})
	}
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
	for _, m := range machines {
		if err := c.machine(m.Name).waitForIgnition(ctx); err != nil {
			return err
		}
	}
	return nil
}

// prepareHost fills the cluster's folder with what all its machines share.
func (p *Platform) prepareHost(ctx context.Context, c cluster, spec platform.Cluster) error {
	// Machines cannot load modules, and this is the one that the kernel does not load on demand.
	if !exists("/proc/sys/net/bridge") {
		if err := run(exec.CommandContext(ctx, "modprobe", "br_netfilter")); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	// A cluster keeps the image that it was made from.
	if !exists(c.path("image", "etc")) {
		image, err := p.NodeImage(ctx)
		if err != nil {
			return err
		}
		if err := renameio.Symlink(image, c.path("image")); err != nil {
			return err
		}
	}
	if err := spec.Release.Export(ctx, c.path("release")); err != nil {
		return err
	}
	return os.Chmod(c.path("release", api.AgentComponent), 0o755)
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
	return c.gateway().start(ctx, c.gateway().gatewaySpec(), n, gatewayIndex, func(root string) error {
		if len(config.Resolvers) == 0 {
			p.log.Warn("This host has no DNS server that machines can reach, so they resolve only the cluster's own names")
		}
		return writeIn(root, api.GatewayConfigFile, text, 0o600)
	})
}

func startNode(ctx context.Context, m machine, n network, index int, ignitionFile string) error {
	return m.start(ctx, m.nodeSpec(), n, index, func(root string) error {
		if exists(filepath.Join(root, ignitionDone)) {
			return nil
		}
		config, err := os.ReadFile(ignitionFile)
		if err != nil {
			return err
		}
		// What DHCP and a metadata service would give a real machine.
		return errors.Join(
			writeIn(root, "/etc/ignition/config.ign", config, 0o600),
			writeIn(root, "/etc/resolv.conf", fmt.Appendf(nil, "nameserver %s\n", api.Host(n.prefix, gatewayIndex)), 0o644),
			writeIn(root, "/etc/hosts", fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", api.Host(n.prefix, index), m.name), 0o644),
		)
	})
}

// writeIn writes a file in a machine's root, where a link must not lead out to the host.
func writeIn(dir, path string, content []byte, mode os.FileMode) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	path = "." + path
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := root.WriteFile(path, content, mode); err != nil {
		return err
	}
	return root.Chmod(path, mode)
}

func (m machine) waitForIgnition(ctx context.Context) error {
	for !exists(m.path("upper", ignitionDone)) {
		state, err := m.state(ctx)
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("%w while Ignition was still at work on %s:\n%s", context.Cause(ctx), m.name, m.console())
		case err != nil:
			return err
		case state.Status != specs.StateRunning:
			return fmt.Errorf("%s stopped before Ignition had configured it:\n%s", m.name, m.console())
		}
		time.Sleep(250 * time.Millisecond)
	}
	return nil
}
