resource "openstack_networking_port_v2" "machine" {
  for_each = var.machines

  name               = each.key
  description        = var.mark.description
  tags               = var.mark.tags
  admin_state_up     = true
  network_id         = openstack_networking_network_v2.cluster.id
  security_group_ids = concat([openstack_networking_secgroup_v2.role[each.value.role].id], each.value.security_group_ids)

  fixed_ip {
    subnet_id  = openstack_networking_subnet_v2.machines.id
    ip_address = each.value.address
  }

  # Set on the port, not the subnet, so that the service machine itself keeps the cloud's DNS.
  dynamic "extra_dhcp_option" {
    for_each = each.value.role == "service" ? [] : var.network.service[*]
    content {
      name  = "dns-server"
      value = extra_dhcp_option.value
    }
  }
}

resource "openstack_networking_trunk_v2" "node" {
  for_each = { for name, machine in var.machines : name => machine if var.trunks && machine.role != "service" }

  name           = each.key
  description    = var.mark.description
  tags           = var.mark.tags
  admin_state_up = true
  port_id        = openstack_networking_port_v2.machine[each.key].id
}
