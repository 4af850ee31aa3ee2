package openstack

import (
	"net/netip"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
)

// These types mirror variables.tf and outputs.tf in data/terraform/openstack, which describe the fields.
type (
	clusterVariables struct {
		InfraID         string                     `json:"infra_id"`
		Mark            markVariable               `json:"mark"`
		Network         networkVariable            `json:"network"`
		ExternalNetwork externalVariable           `json:"external_network"`
		ExternalDNS     []netip.Addr               `json:"external_dns,omitempty"`
		APIFloatingIP   netip.Addr                 `json:"api_floating_ip,omitzero"`
		SSH             bool                       `json:"ssh"`
		ServicePorts    bool                       `json:"service_ports"`
		Trunks          bool                       `json:"trunks"`
		ServerGroup     string                     `json:"server_group"`
		ImageID         string                     `json:"image_id"`
		Machines        map[string]machineVariable `json:"machines"`
		UserData        map[string]string          `json:"user_data"`
		Unrecorded      unrecordedVariable         `json:"unrecorded"`
	}
	bootstrapVariables struct {
		Name      string          `json:"name"`
		Mark      markVariable    `json:"mark"`
		Cluster   clusterOutputs  `json:"cluster"`
		DNSServer netip.Addr      `json:"dns_server,omitzero"`
		ImageID   string          `json:"image_id"`
		Machine   machineVariable `json:"machine"`
		UserData  string          `json:"user_data"`
	}
	clusterOutputs struct {
		APIFloatingIP         string `json:"api_floating_ip,omitempty"`
		NetworkID             string `json:"network_id"`
		SubnetID              string `json:"subnet_id"`
		MasterSecurityGroupID string `json:"master_security_group_id"`
		WorkerSecurityGroupID string `json:"worker_security_group_id"`
	}

	markVariable struct {
		Tags        owned.Mark `json:"tags"`
		Description string     `json:"description"`
	}
	networkVariable struct {
		CIDR      netip.Prefix `json:"cidr"`
		Router    netip.Addr   `json:"router"`
		Service   netip.Addr   `json:"service,omitzero"`
		FirstFree netip.Addr   `json:"first_free"`
		LastFree  netip.Addr   `json:"last_free"`
	}
	externalVariable struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	machineVariable struct {
		Role             role            `json:"role"`
		FlavorID         string          `json:"flavor_id"`
		Address          netip.Addr      `json:"address,omitzero"`
		Zone             string          `json:"zone,omitempty"`
		SecurityGroupIDs []string        `json:"security_group_ids,omitempty"`
		RootVolume       *volumeVariable `json:"root_volume,omitempty"`
		Tags             []string        `json:"tags,omitempty"`
		HasServer        bool            `json:"has_server,omitempty"`
	}
	unrecordedVariable struct {
		Network         string            `json:"network,omitempty"`
		Subnet          string            `json:"subnet,omitempty"`
		Router          string            `json:"router,omitempty"`
		RouterInterface string            `json:"router_interface,omitempty"`
		ServerGroup     string            `json:"server_group,omitempty"`
		FloatingIP      string            `json:"floating_ip,omitempty"`
		SecurityGroups  map[string]string `json:"security_groups,omitempty"`
		Rules           map[string]string `json:"rules,omitempty"`
		Ports           map[string]string `json:"ports,omitempty"`
	}
	volumeVariable struct {
		Size int    `json:"size"`
		Type string `json:"type,omitempty"`
		Zone string `json:"zone,omitempty"`
	}
)

// clusterVariables leaves out the nodes that have a server, so that no change of a setting reaches one.
func (l *layout) clusterVariables(userData map[string]string) clusterVariables {
	service := l.service.variable()
	if service.HasServer = l.hasServer(l.service.Name); !service.HasServer && l.Release != nil {
		service.Tags = []string{l.agentTag(), l.signerTag()}
	}
	v := clusterVariables{
		InfraID: l.Metadata.InfraID,
		Mark:    markVariable{l.mark(), l.mark().Label()},
		Network: networkVariable{
			CIDR: l.network(), Router: api.Host(l.network(), routerIndex), Service: l.serviceAddress(),
			FirstFree: l.firstFree, LastFree: l.lastFree(),
		},
		ExternalNetwork: externalVariable{l.external.ID, l.external.Name},
		ExternalDNS:     l.settings.ExternalDNS,
		APIFloatingIP:   l.settings.APIFloatingIP,
		SSH:             len(l.Config.SSHKeys()) > 0,
		ServicePorts:    l.serviceAddresses().First.IsValid(),
		Trunks:          l.trunks,
		ServerGroup:     l.name(api.MasterPool) + " " + l.mark().Label(),
		ImageID:         l.image.ID,
		Machines:        map[string]machineVariable{},
		UserData:        userData,
		Unrecorded:      l.unrecorded,
	}
	if !l.settings.UserManaged() {
		v.Machines[l.service.Name] = service
	}
	for _, node := range l.newNodes() {
		v.Machines[node.Name] = node.variable()
	}
	return v
}

func (l *layout) bootstrapVariables(cluster clusterOutputs, userData string) bootstrapVariables {
	mark := l.mark(owned.BootstrapTag)
	return bootstrapVariables{
		Name: l.bootstrap.Name, Mark: markVariable{mark, mark.Label()}, Cluster: cluster,
		DNSServer: l.serviceAddress(), ImageID: l.image.ID, Machine: l.bootstrap.variable(), UserData: userData,
	}
}

func (s server) variable() machineVariable {
	v := machineVariable{
		Role: s.role, FlavorID: s.flavor.ID, Address: s.address,
		Zone: s.AvailabilityZone, SecurityGroupIDs: s.AdditionalSecurityGroupIDs,
	}
	if s.RootVolume != nil {
		v.RootVolume = &volumeVariable{s.RootVolume.DiskSize, s.RootVolume.VolumeType, s.RootVolume.AvailabilityZone}
	}
	return v
}
