package gcp

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
)

// maxUserData is the limit of one value in an instance's metadata.
const maxUserData = 256 << 10

// These types are described in the variables.tf and outputs.tf of data/terraform/gcp.
type (
	commonVariables struct {
		Place    place             `json:"place"`
		InfraID  string            `json:"infra_id"`
		Mark     string            `json:"mark"`
		Labels   map[string]string `json:"labels"`
		Existing []existing        `json:"existing"`
	}
	place struct {
		Project     string `json:"project"`
		HostProject string `json:"host_project"`
		Region      string `json:"region"`
	}
	existing struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
		ID   string `json:"id"`
	}

	clusterVariables struct {
		commonVariables
		Domain          string                   `json:"domain"`
		MachineNetworks []netip.Prefix           `json:"machine_networks"`
		Network         network                  `json:"network"`
		PublicZone      *publicZone              `json:"public_zone"`
		Ingress         ingress                  `json:"ingress"`
		UserData        map[string]string        `json:"user_data"`
		Machines        map[string]poolMachine   `json:"machines"`
		InstanceGroups  map[string]instanceGroup `json:"instance_groups"`
		Groups          map[string]managedGroup  `json:"groups"`
		RetiredGroups   []google.Link            `json:"retired_groups"`
	}
	ingress struct {
		Role  string `json:"role"`
		Check string `json:"check"`
	}
	instanceGroup struct {
		Role string `json:"role"`
		Zone string `json:"zone"`
	}
	// poolMachine is a master, or the template of a group.
	poolMachine struct {
		Pool string `json:"pool"`
		machine
	}
	managedGroup struct {
		Set      string   `json:"set"`
		Zones    []string `json:"zones"`
		Template string   `json:"template"`
	}

	clusterOutputs struct {
		Network        google.Link            `json:"network"`
		Subnets        map[string]google.Link `json:"subnets"`
		Tags           map[string]string      `json:"network_tags"`
		Accounts       map[string]string      `json:"service_accounts"`
		InstanceGroups map[string]google.Link `json:"instance_groups"`
		PrivateZone    string                 `json:"private_zone"`
		APIAddress     string                 `json:"api_address"`
		IngressAddress string                 `json:"ingress_address"`
	}
)

func (l *layout) commonVariables() commonVariables {
	settings := l.settings()
	key, value := owned.Label(l.infraID())
	v := commonVariables{
		Place:   place{settings.ProjectID, l.hostProject(), settings.Region},
		InfraID: l.infraID(), Mark: owned.Description(l.infraID()), Labels: map[string]string{key: value}, Existing: []existing{},
	}
	for _, label := range settings.UserLabels {
		v.Labels[label.Key] = label.Value
	}
	for _, item := range l.found {
		v.Existing = append(v.Existing, existing{item.Kind.Name, item.Name, item.ID})
		for _, nat := range item.NATs {
			v.Existing = append(v.Existing, existing{"NAT", nat.Name, item.ID + "/" + nat.Name})
		}
	}
	return v
}

func (l *layout) clusterVariables(groups []group) (clusterVariables, error) {
	v := clusterVariables{
		commonVariables: l.commonVariables(),
		Domain:          l.cluster.Config.ClusterDomain(), MachineNetworks: l.cluster.Site.MachineNetwork,
		Network: l.network, PublicZone: l.publicZone, Ingress: l.ingress(), InstanceGroups: l.instanceGroups(),
		UserData: map[string]string{}, Machines: map[string]poolMachine{}, Groups: map[string]managedGroup{}, RetiredGroups: []google.Link{},
	}
	if err := v.readUserData(l.cluster.Dir, api.MasterPool); err != nil {
		return v, err
	}
	for name, m := range l.masters {
		v.Machines[name] = poolMachine{api.MasterPool, m}
	}
	for _, s := range l.sets {
		if err := v.readUserData(l.cluster.Dir, s.Pool); err != nil {
			return v, err
		}
		// A template cannot change, so its name does.
		content, err := json.Marshal(s.machine)
		if err != nil {
			return v, err
		}
		name := hashedName(s.Name, string(content)+v.UserData[s.Pool])
		v.Machines[name], v.Groups[s.groupName()] = poolMachine{s.Pool, s.machine}, managedGroup{s.Name, s.zones, name}
	}
	for _, g := range groups {
		if _, wanted := v.Groups[g.Name]; !wanted && len(g.members) > 0 {
			v.RetiredGroups = append(v.RetiredGroups, g.InstanceGroup)
		}
	}
	return v, nil
}

func (v clusterVariables) readUserData(dir, pool string) error {
	config, err := os.ReadFile(platform.IgnitionFile(dir, pool))
	if len(config) > maxUserData {
		return fmt.Errorf("%s.ign has %d bytes, and Compute Engine takes %d of user data; host what you added, and merge it by its URL", pool, len(config), maxUserData)
	}
	v.UserData[pool] = string(config)
	return err
}

// ingress sends the add-on's traffic to the masters, whose API servers fail their checks in good time before a reboot.
func (l *layout) ingress() ingress {
	switch {
	case slices.Contains(l.cluster.Config.Addons, api.IngressAddon):
		return ingress{api.MasterPool, "api"}
	case slices.ContainsFunc(l.sets, func(s set) bool { return s.Replicas > 0 }):
		return ingress{"worker", "http"}
	}
	return ingress{api.MasterPool, "http"}
}

// instanceGroups keeps those that exist: OpenTofu would delete one before it takes it out of the balancers.
func (l *layout) instanceGroups() map[string]instanceGroup {
	needed := []instanceGroup{{api.BootstrapPool, l.bootstrap.Zone}}
	for _, m := range l.masters {
		needed = append(needed, instanceGroup{api.MasterPool, m.Zone})
	}
	for _, item := range l.found.Of(owned.InstanceGroup) {
		role, _, _ := strings.Cut(strings.TrimPrefix(item.Name, l.infraID()+"-"), "-")
		needed = append(needed, instanceGroup{role, item.Zone.Name()})
	}
	groups := map[string]instanceGroup{}
	for _, g := range needed {
		groups[g.name(l.infraID())] = g
	}
	return groups
}

func (g instanceGroup) name(infraID string) string {
	return hashedName(infraID+"-"+g.Role+"-"+g.Zone, "")
}
