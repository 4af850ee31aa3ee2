package owned

import (
	"context"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/rules"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
)

// interfaceOwners are the words of plain, distributed and highly available routers for an interface.
var interfaceOwners = []string{"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}

// Interfaces lists the IDs of the ports that join a router to a subnet, or to any if subnetID is empty. They carry no mark.
func Interfaces(ctx context.Context, c *cloud.Cloud, routerID, subnetID string) ([]string, error) {
	all, err := cloud.All(ctx, "a router's ports", ports.List(c.Network, ports.ListOpts{DeviceID: routerID}), ports.ExtractPorts)
	var ids []string
	for _, port := range all {
		joins := subnetID == "" || slices.ContainsFunc(port.FixedIPs, func(ip ports.IP) bool { return ip.SubnetID == subnetID })
		if joins && port.DeviceID == routerID && slices.Contains(interfaceOwners, port.DeviceOwner) {
			ids = append(ids, port.ID)
		}
	}
	return ids, err
}

// IngressRules lists a security group's rules for incoming traffic. They carry no mark, and go with their group.
func IngressRules(ctx context.Context, c *cloud.Cloud, groupID string) (Items, error) {
	all, err := cloud.All(ctx, "security group rules", rules.List(c.Network, rules.ListOpts{SecGroupID: groupID}), rules.ExtractRules)
	from := collection{kind: "security group rule", client: c.Network, path: "security-group-rules"}
	var items Items
	for _, rule := range all {
		if rule.SecGroupID == groupID && rule.Direction == string(rules.DirIngress) {
			items = append(items, Item{Kind: from.kind, ID: rule.ID, Name: rule.Description, from: from})
		}
	}
	return items, err
}
