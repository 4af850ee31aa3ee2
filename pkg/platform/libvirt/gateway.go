package libvirt

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"os"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// The gateway is a small guest that balances the API and ingress for clients outside the cluster. It finds the nodes
// in the network's DNS, so it holds no key and follows no edit. The nodes themselves do not use it.

const gatewayPool = "gateway"

// withGateway is the Site.Choices of a cluster that has one. The first release made none.
var withGateway = json.RawMessage(`{"gateway":true}`)

func hasGateway(site api.Site) bool { return len(site.Choices) > 0 }

func gatewayName(infraID string) string { return infraID + "-" + gatewayPool }

// GatewayName implements platform.GatewayReplacer.
func (*Platform) GatewayName(cluster platform.Cluster) string {
	if !hasGateway(cluster.Site) {
		return ""
	}
	return gatewayName(cluster.Metadata.InfraID)
}

// StopGateway implements platform.GatewayStopper.
func (p *Platform) StopGateway(ctx context.Context, cluster platform.Cluster) error {
	return p.Stop(ctx, cluster, []platform.Machine{{Name: p.GatewayName(cluster)}})
}

// deleteGateway leaves its lease, and the next apply makes the rest again.
func (p *Platform) deleteGateway(ctx context.Context, cluster platform.Cluster) error {
	name := gatewayName(cluster.Metadata.InfraID)
	_, err := ask(ctx, p, cluster, func(c daemon.Conn) (done struct{}, _ error) {
		domain, err := c.Domain(name)
		if err == nil && domain.Mark.InfraID == cluster.Metadata.InfraID {
			err = c.RemoveDomain(domain)
		}
		if err != nil && !daemon.Gone(err) {
			return done, err
		}
		return done, removeVolumes(c, cluster.Metadata.InfraID, func(volume string) bool { return strings.HasPrefix(volume, name+".") })
	})
	return err
}

// gatewayAddress is zero without a gateway.
func (l *layout) gatewayAddress() netip.Addr {
	if l.gateway == nil {
		return netip.Addr{}
	}
	return l.gateway.address
}

// stageGateway writes the gateway's config, and an archive that has only cluster-agent.
func (l *layout) stageGateway() error {
	agent, _ := l.Release.Manifest().Component(api.AgentComponent) // writing it says if it is missing
	bootstrap := api.GatewayMachine{Machine: api.Machine{Name: api.BootstrapPool, Pool: api.BootstrapPool}, Address: api.Host(l.network, bootstrapIndex)}
	role, err := ignition.Service(ignition.ServiceMachine{AgentSHA256: agent.SHA256, Gateway: api.GatewayConfig{
		Domain: l.Config.ClusterDomain(), Address: l.gateway.address, FollowDNS: api.Host(l.network, hostIndex), Machines: []api.GatewayMachine{bootstrap},
	}})
	if err != nil {
		return err
	}
	config, err := ignition.Guest{Hostname: l.gateway.Name, Role: role, ReleaseDisk: true}.Render()
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(l.ignitionFile(*l.gateway), config, 0o600), writeFile(l.agentFile(), func(w io.Writer) error {
		archive := tar.NewWriter(w)
		return errors.Join(archive.WriteHeader(&tar.Header{Name: agent.File, Mode: 0o644, Size: agent.Size}), l.Release.WriteAgent(archive), archive.Close())
	}))
}

func (l *layout) agentFile() string { return l.workFile("agent.tar") }
