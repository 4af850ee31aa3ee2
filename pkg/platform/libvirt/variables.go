package libvirt

import (
	"net/netip"

	"github.com/installer/installer/pkg/api"
)

// These types mirror the modules' variables.tf and outputs.tf.
type (
	sharedVariables struct {
		URI     string `json:"uri"`
		InfraID string `json:"infra_id"`
		UEFI    bool   `json:"uefi"`
	}
	clusterVariables struct {
		sharedVariables
		Domain   string                      `json:"cluster_domain"`
		CIDR     netip.Prefix                `json:"machine_network"`
		Bridge   string                      `json:"bridge"`
		Apps     netip.Addr                  `json:"apps_address,omitzero"`
		Image    string                      `json:"image_file"`
		Machines map[string]machineVariables `json:"machines"`
	}
	bootstrapVariables struct {
		sharedVariables
		Name    string           `json:"name"`
		Machine machineVariables `json:"machine"`
		Release string           `json:"release_file"`
	}
	machineVariables struct {
		VCPUs     int        `json:"vcpus"`
		MemoryMiB int        `json:"memory_mib"`
		DiskGiB   int        `json:"disk_gib"`
		MAC       string     `json:"mac"`
		Address   netip.Addr `json:"address"`
		Aliases   []string   `json:"aliases"`
		Ignition  string     `json:"ignition_file"`
		Release   string     `json:"release_file,omitempty"`
	}
	clusterOutputs struct {
		// Addresses are by machine name.
		Addresses map[string]netip.Addr `json:"addresses"`
	}
)

func (l *layout) sharedVariables() sharedVariables {
	return sharedVariables{URI: l.Config.Platform.Libvirt.URI, InfraID: l.Metadata.InfraID, UEFI: l.Config.Platform.Libvirt.Firmware == "uefi"}
}

func (l *layout) clusterVariables(image string) clusterVariables {
	machines := map[string]machineVariables{}
	for _, node := range l.nodes {
		machines[node.Name] = l.machineVariables(node)
	}
	if l.gateway != nil {
		gateway := l.machineVariables(*l.gateway)
		gateway.Release = l.agentFile()
		machines[l.gateway.Name] = gateway
	}
	return clusterVariables{
		Apps:            l.gatewayAddress(),
		sharedVariables: l.sharedVariables(),
		Domain:          l.Config.ClusterDomain(),
		CIDR:            l.network,
		Bridge:          l.Config.Platform.Libvirt.Network.Interface,
		Image:           image,
		Machines:        machines,
	}
}

func (l *layout) bootstrapVariables() bootstrapVariables {
	return bootstrapVariables{l.sharedVariables(), l.bootstrap.Name, l.machineVariables(*l.bootstrap), l.releaseFile()}
}

func (l *layout) machineVariables(g guest) machineVariables {
	aliases := []string{}
	for _, record := range l.records(g) {
		aliases = append(aliases, record+"."+l.Config.ClusterDomain())
	}
	return machineVariables{
		VCPUs: g.VCPUs, MemoryMiB: g.MemoryMiB, DiskGiB: g.DiskGiB,
		MAC: g.mac(), Address: g.address, Aliases: aliases, Ignition: l.ignitionFile(g),
	}
}

// records are the names in the cluster's domain that a machine answers to, with others.
func (l *layout) records(g guest) []string {
	servesAPI := g.Pool == api.MasterPool || g.Pool == api.BootstrapPool
	switch {
	case l.gateway == nil && servesAPI:
		return []string{"api", "api-int"}
	case l.gateway == nil:
		return nil
	case g.Name == l.gateway.Name:
		return []string{"api"}
	case g.Pool == api.BootstrapPool:
		return []string{"api-int"}
	case servesAPI:
		return []string{"api-int", api.NodesRecord}
	}
	return []string{api.NodesRecord}
}
