// Package podnet is the pod network: a bridge on each node, and a VXLAN mesh between them.
package podnet

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"time"

	"github.com/google/renameio/v2"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/api"
)

// repairEvery is how often the mesh is written again although no Node has changed.
const repairEvery = time.Minute

// mesh maps each node's pod subnet to the node's address.
type mesh map[netip.Prefix]netip.Addr

// Run keeps this node in the mesh until ctx ends.
func Run(ctx context.Context, log logrus.FieldLogger, client kube.Client, self host.Identity, network api.Network) error {
	changed := make(chan struct{}, 1)
	nodes, err := client.WatchNodes(ctx, changed)
	if err != nil {
		return err
	}
	var (
		subnet    netip.Prefix
		applied   mesh
		appliedAt time.Time
	)
	return loop.Keep(ctx, log, "Pod network", repairEvery, changed, func(context.Context) error {
		own, peers := split(nodes.List(), self.Name, network.Pods)
		if !own.IsValid() {
			subnet = own
			// A Node that has registered again may get another subnet, so no pod must start in the old one.
			return os.RemoveAll(cniFile)
		}
		if own == subnet && maps.Equal(peers, applied) && time.Since(appliedAt) < repairEvery {
			return nil
		}
		tunnel, err := openTunnel(self.Address, own, network.MTU)
		if err != nil {
			return err
		}
		if err := connect(tunnel, peers); err != nil {
			return err
		}
		// The node turns Ready when this file appears, so it comes last.
		if err := writeCNIConfig(own, tunnel.Attrs().MTU); err != nil {
			return err
		}
		subnet, applied, appliedAt = own, peers, time.Now()
		return nil
	})
}

// split gives this node's pod subnet, and the other nodes that have one within pods.
func split(nodes []*corev1.Node, self string, pods netip.Prefix) (own netip.Prefix, peers mesh) {
	peers = mesh{}
	for _, node := range nodes {
		subnet, err := netip.ParsePrefix(node.Spec.PodCIDR)
		switch address := kube.Address(node); {
		case err != nil, !pods.Contains(subnet.Addr()), subnet.Bits() < pods.Bits():
		case node.Name == self:
			own = subnet
		case address.IsValid():
			peers[subnet] = address
		}
	}
	return own, peers
}

// After a restore, a node may have another subnet than before. forceAddress then moves the bridge to it.
const cniConfig = `{
  "cniVersion": "1.0.0",
  "name": "cluster",
  "plugins": [
    {
      "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "forceAddress": true, "hairpinMode": true, "mtu": %d,
      "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [[{"subnet": "%s"}]]}
    },
    {"type": "portmap", "capabilities": {"portMappings": true}}
  ]
}
`

const (
	cniFolder = "/etc/cni/net.d"
	cniFile   = cniFolder + "/10-cluster.conflist"
)

func writeCNIConfig(subnet netip.Prefix, mtu int) error {
	config := fmt.Sprintf(cniConfig, mtu, subnet)
	if old, _ := os.ReadFile(cniFile); string(old) == config {
		return nil
	}
	if err := os.MkdirAll(cniFolder, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(cniFile, []byte(config), 0o644, renameio.WithTempDir(cniFolder))
}
