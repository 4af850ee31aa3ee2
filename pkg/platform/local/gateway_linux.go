package local

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/release"
)

func gatewayConfig(n network, domain string, machines []placed) api.GatewayConfig {
	config := api.GatewayConfig{Domain: domain, Address: api.Host(n.prefix, gatewayIndex), ReleaseDir: api.ReleaseDir}
	for _, m := range machines {
		config.Machines = append(config.Machines, api.GatewayMachine{Machine: m.Machine, Address: api.Host(n.prefix, m.index)})
	}
	return config
}

// provisionGateway makes or starts the gateway, and during an upgrade restarts it on the new agent.
func (p *Platform) provisionGateway(ctx context.Context, c cluster, n network, spec platform.Cluster, config api.GatewayConfig) error {
	m := c.gateway()
	var layer string
	var err error
	switch {
	case !m.HasDisk():
		if layer, err = c.nodeLayer(ctx, spec); err == nil && !exists(agentIn(layer)) {
			layer, err = c.agentLayer(spec.Release)
		}
	case spec.Upgrading && !hasAgent(m.Layer(), spec.Release):
		if layer, err = c.agentLayer(spec.Release); err == nil {
			p.log.Info("Restarting the gateway on the new agent; connections to the API and to applications are cut once")
		}
	}
	if err == nil && layer != "" {
		// An interrupt must not leave the gateway stopped.
		ctx = context.WithoutCancel(ctx)
		err = m.SetLayer(ctx, layer)
	}
	if err != nil {
		return err
	}
	running, err := m.Running(ctx)
	switch {
	case err != nil:
		return err
	case running:
		// It reads the file again by itself.
		return writeGatewayConfig(m, config)
	}
	return m.Start(ctx, m.GatewaySpec(m.Layer()+api.ReleaseDir), p.prepareGateway(m, config), n.connector(gatewayIndex))
}

func (p *Platform) prepareGateway(m container.Machine, config api.GatewayConfig) func(string) error {
	return func(string) error {
		if len(hostResolvers()) == 0 {
			p.log.Warn("This host has no DNS server that machines can reach, so they resolve only the cluster's own names")
		}
		return writeGatewayConfig(m, config)
	}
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

func hasAgent(layer string, r *release.Release) bool {
	file, err := os.Open(agentIn(layer))
	if err != nil {
		return false
	}
	defer file.Close()
	agent, _ := r.Manifest().Component(api.AgentComponent)
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return err == nil && hex.EncodeToString(digest.Sum(nil)) == agent.SHA256
}
