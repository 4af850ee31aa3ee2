package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/agent/internal/nodeserver"
	"github.com/installer/installer/pkg/api"
)

// Journal serves the node API on the socket that systemd passes, so it costs nothing until someone asks.
func Journal(ctx context.Context, log logrus.FieldLogger) error {
	config, err := readJSON[api.AgentConfig](api.AgentConfigFile)
	if err != nil {
		return err
	}
	server := nodeserver.Server{PKIDir: api.PKIDir, ReportScript: api.ReportScript, Node: converge.Node{Log: log}, Registered: registeredMasters}
	switch config.Pool {
	case api.BootstrapPool:
	case api.MasterPool:
		server.Peers = nodeserver.Peers(func() (kube.Client, error) { return connectAsAgent(api.OwnAPI) })
	default:
		masters, err := machine{config: config}.configClient()
		if err != nil {
			return err
		}
		server.Download = masters.Component
	}
	socket := os.NewFile(3, "socket")
	listener, err := net.FileListener(socket)
	if err != nil {
		return err
	}
	_ = socket.Close() // the listener has a copy that child processes do not inherit
	return server.Serve(ctx, listener)
}

func registeredMasters() (peers []api.Peer) {
	registered, _ := members.Load(registeredFile) // only a bootstrap machine has any
	for _, m := range registered {
		peers = append(peers, api.Peer{Name: m.Name, Address: m.Address})
	}
	return peers
}

// Converge applies the revision that the node was ordered to. It has a unit of its own because it restarts the others.
func Converge(ctx context.Context, log logrus.FieldLogger) error {
	return converge.Node{Log: log}.Run(ctx)
}

// Recover goes back, early in a boot, from a revision that the node was applying when it stopped.
func Recover(ctx context.Context, log logrus.FieldLogger) error {
	return converge.Node{Log: log}.Recover(ctx)
}

// Reboot takes a master out of service, and reboots the node. It has a unit of its own, so it goes on if the installer dies.
func Reboot(ctx context.Context, log logrus.FieldLogger) error {
	return converge.Node{Log: log}.Reboot(ctx)
}

// Adopt gives the node API to a node whose agent has none. The installer sends what it needs on standard input.
func Adopt(ctx context.Context, log logrus.FieldLogger) error {
	var adoption revision.Adoption
	if err := json.NewDecoder(os.Stdin).Decode(&adoption); err != nil {
		return fmt.Errorf("reading standard input: %w", err)
	}
	return converge.Node{Log: log}.Adopt(ctx, adoption)
}
