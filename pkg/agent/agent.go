// Package agent is what runs on a cluster's machines.
package agent

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/agent/internal/configserver"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

const (
	// membersFile is the frozen member list, on the bootstrap machine and on each master.
	membersFile = converge.MembersFile
	// registeredFile has the masters that the bootstrap machine has heard from.
	registeredFile = membersFile + members.SoFar
)

// machine is what the agent knows of the machine that it runs on.
type machine struct {
	log    logrus.FieldLogger
	config api.AgentConfig
	self   host.Identity
}

func identify(ctx context.Context, log logrus.FieldLogger) (machine, error) {
	config, err := readJSON[api.AgentConfig](api.AgentConfigFile)
	if err != nil {
		return machine{}, err
	}
	m := machine{log: log, config: config}
	err = loop.Until(ctx, log, "Finding this machine's address", func(ctx context.Context) (err error) {
		m.self, err = host.Identify(ctx, config)
		return err
	})
	return m, err
}

// internalURL is the address of one of the cluster's balanced ports.
func (m machine) internalURL(port int) string {
	return "https://" + net.JoinHostPort(m.config.InternalName(), strconv.Itoa(port))
}

// configClient reaches the masters' config server with the pool's token.
func (m machine) configClient() (configserver.Client, error) {
	root, err := pki.Root.ClientConfig(api.PKIDir, "")
	client := configserver.NewClient(m.internalURL(api.ConfigPort), m.config.Token, root)
	if dial := m.directDialer(); dial != nil {
		client.DialWith(dial)
	}
	return client, err
}

// configServer sets up this machine's config server, and opens its port.
func (m machine) configServer(ctx context.Context, pools func() []api.Pool) (*configserver.Server, net.Listener, error) {
	signer, err := pki.APIClients.Load(api.PKIDir)
	if err != nil {
		return nil, nil, err
	}
	certificate, err := tls.LoadX509KeyPair(api.ConfigServerPairFile, api.ConfigServerPairFile)
	if err != nil {
		return nil, nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", ":"+strconv.Itoa(api.ConfigPort))
	return &configserver.Server{
		Log: m.log, Pools: pools, Release: m.config.Release, ReleaseDir: api.ReleaseDir, Signer: signer, Certificate: certificate,
	}, listener, err
}

func readJSON[T api.AgentConfig | api.BootstrapConfig | api.GatewayConfig | api.StagedRelease | api.Retiring](path string) (T, error) {
	var value T
	text, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
