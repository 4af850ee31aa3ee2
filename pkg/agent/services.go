package agent

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/agent/internal/mirror"
	"github.com/installer/installer/pkg/agent/internal/policy"
	"github.com/installer/installer/pkg/api"
)

// Mirror serves containerd the images of mirrored repositories. It has a unit of its own for the proxy's settings.
func Mirror(ctx context.Context, log logrus.FieldLogger) error {
	config, err := readJSON[api.AgentConfig](api.AgentConfigFile)
	if err != nil {
		return err
	}
	server := &http.Server{
		Addr:              fmt.Sprintf("127.0.0.1:%d", api.MirrorPort),
		Handler:           mirror.Proxy{Log: log, Mirrors: config.Mirrors, PullSecretFile: api.PullSecretFile, Transport: http.DefaultTransport},
		ReadHeaderTimeout: 10 * time.Second,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return server.ListenAndServe()
}

// Policy enforces NetworkPolicies. It has a unit of its own because the engine exits when iptables fails.
func Policy(ctx context.Context, log logrus.FieldLogger) error {
	m, err := identify(ctx, log)
	if err != nil {
		return err
	}
	n, err := newNode(m)
	if err != nil {
		return err
	}
	client, err := n.connect()
	if err != nil {
		return err
	}
	return policy.Run(ctx, log, client, n.self.Name, n.config.Network)
}
