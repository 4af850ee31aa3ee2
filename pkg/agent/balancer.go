package agent

import (
	"context"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/agent/internal/balancer"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Balancer serves the API, and on a master etcd, on the loopback address. It has a unit of its own so that connections outlive the agent.
func Balancer(ctx context.Context, log logrus.FieldLogger) error {
	config, err := readJSON[api.AgentConfig](api.AgentConfigFile)
	if err != nil {
		return err
	}
	node := balancer.Node{Log: log, Config: config}
	if node.API, err = pki.APIServing.ClientConfig(api.PKIDir, ""); err != nil {
		return err
	}
	if config.Pool == api.MasterPool {
		if node.Etcd, err = pki.Etcd.ClientConfig(api.PKIDir, etcdClient.path(api.PKIDir)); err != nil {
			return err
		}
	}
	return node.Run(ctx)
}
