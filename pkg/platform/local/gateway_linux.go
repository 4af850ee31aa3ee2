package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

func gatewayConfig(n network, domain string, machines []placed) api.GatewayConfig {
	config := api.GatewayConfig{Domain: domain, Address: api.Host(n.prefix, gatewayIndex), ReleaseDir: api.ReleaseDir}
	for _, m := range machines {
		config.Machines = append(config.Machines, api.GatewayMachine{Machine: m.Machine, Address: api.Host(n.prefix, m.index)})
	}
	return config
}

// provisionGateway makes or starts the gateway. During an upgrade from the first release, it then gives new connections to the new agent.
func (p *Platform) provisionGateway(ctx context.Context, c cluster, n network, spec platform.Cluster, config api.GatewayConfig) error {
	m := c.gateway()
	if !m.HasDisk() {
		layer, err := c.nodeLayer(ctx, spec)
		if err == nil && !exists(agentIn(layer)) {
			layer, err = c.agentLayer(spec.Release)
		}
		if err != nil {
			return err
		}
		if err := m.SetLayer(ctx, layer); err != nil {
			return err
		}
	}
	running, err := m.Running(ctx)
	switch {
	case err != nil:
		return err
	case running:
		// It reads the file again by itself.
		err = writeGatewayConfig(m, config)
	default:
		err = m.Start(ctx, m.GatewaySpec(m.Layer()+api.ReleaseDir), p.prepareGateway(m, config), n.connector(gatewayIndex))
	}
	if err != nil || !spec.Upgrading {
		return err
	}
	return p.startSecondGateway(context.WithoutCancel(ctx), m, spec.Release)
}

func (p *Platform) prepareGateway(m container.Machine, config api.GatewayConfig) func(string) error {
	return func(string) error {
		if len(hostResolvers()) == 0 {
			p.log.Warn("This host has no DNS server that machines can reach, so they resolve only the cluster's own names")
		}
		return errors.Join(followMasters(m, config), writeGatewayConfig(m, config))
	}
}

// followMasters gives a gateway that is about to start the agent of the first master, and so follows upgrades and rollbacks.
// With no master, the gateway keeps the agent that it has.
func followMasters(gateway container.Machine, config api.GatewayConfig) error {
	for _, machine := range config.Machines {
		master := gateway.Group().Machine(machine.Name)
		if machine.Pool != api.MasterPool || !master.Configured() {
			continue
		}
		if agent, err := agentOf(master); err == nil {
			return installAgent(gateway, agent)
		}
	}
	if exists(gateway.Root() + container.AgentFile) {
		return nil
	}
	agent, err := agentOf(gateway)
	if err != nil {
		return err
	}
	return installAgent(gateway, agent)
}

// agentOf reads the agent on a machine's own disk, or else the one in its layer.
func agentOf(m container.Machine) ([]byte, error) {
	agent, err := m.ReadFile(container.AgentFile)
	if errors.Is(err, os.ErrNotExist) {
		return os.ReadFile(agentIn(m.Layer()))
	}
	return agent, err
}

func installAgent(gateway container.Machine, agent []byte) error {
	if has, err := os.ReadFile(gateway.Root() + container.AgentFile); err == nil && bytes.Equal(has, agent) {
		return nil
	}
	return container.ReplaceFile(gateway.Root(), container.AgentFile, agent, 0o755)
}

// writeGatewayConfig adds the resolvers that the host has now.
func writeGatewayConfig(m container.Machine, config api.GatewayConfig) error {
	config.Resolvers = hostResolvers()
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	if old, err := m.ReadFile(api.GatewayConfigFile); err == nil && bytes.Equal(old, text) {
		return nil
	}
	return container.ReplaceFile(m.Root(), api.GatewayConfigFile, text, 0o600)
}
