package agent

import (
	"context"
	"net/netip"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/installer/installer/pkg/agent/internal/gateway"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// Gateway serves DNS, the balancer and the release, as api.GatewayConfigFile says.
func Gateway(ctx context.Context, log logrus.FieldLogger) error {
	config, err := readGatewayConfig()
	if err != nil {
		return err
	}
	if config.FollowDNS.IsValid() {
		return gateway.Run(ctx, log, config.Address, config, nil, func() (api.GatewayConfig, error) { return gateway.LookUpMachines(ctx, config) })
	}
	if !config.FollowNodes.IsValid() {
		return gateway.Run(ctx, log, config.Address, config, nil, readGatewayConfig)
	}

	// The gateway reaches the API through itself.
	client, err := kube.Connect("https://"+netip.AddrPortFrom(config.Address, api.APIPort).String(), rest.TLSClientConfig{
		ServerName: "api-int." + config.Domain,
		CAFile:     pki.APIServing.CertFile(api.PKIDir), CertFile: api.GatewayPairFile, KeyFile: api.GatewayPairFile,
	})
	if err != nil {
		return err
	}
	watchNodes := func(ctx context.Context, changed chan struct{}) (kube.Watch[*corev1.Node], error) {
		// A watch that starts before the API and its RBAC exist backs off for up to a minute.
		err := loop.Until(ctx, log, "Waiting for the Node list", func(ctx context.Context) error {
			_, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
			return err
		})
		if err != nil {
			return kube.Watch[*corev1.Node]{}, err
		}
		return client.WatchNodes(ctx, changed)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return gateway.Run(ctx, log, config.Address, config, watchNodes, nil) })
	group.Go(func() error { return gateway.FollowSSHKeys(ctx, log, client) })
	return group.Wait()
}

// SecondGateway serves on the loopback address, beside an older agent that holds the gateway's own.
// The local platform sends new connections there.
func SecondGateway(ctx context.Context, log logrus.FieldLogger) error {
	config, err := readGatewayConfig()
	if err != nil {
		return err
	}
	return gateway.Run(ctx, log.WithField("process", "second"), netip.MustParseAddr("127.0.0.1"), config, nil, readGatewayConfig)
}

func readGatewayConfig() (api.GatewayConfig, error) {
	return readJSON[api.GatewayConfig](api.GatewayConfigFile)
}
