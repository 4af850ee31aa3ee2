resource "openstack_networking_floatingip_v2" "api" {
  count = var.api_floating_ip == null && var.network.service != null ? 1 : 0

  description = var.mark.description
  tags        = var.mark.tags
  pool        = var.external_network.name
}

resource "openstack_networking_floatingip_associate_v2" "api" {
  count = var.network.service == null ? 0 : 1

  floating_ip = coalesce(var.api_floating_ip, one(openstack_networking_floatingip_v2.api[*].address))
  port_id     = one([for name, machine in var.machines : openstack_networking_port_v2.machine[name].id if machine.role == "service"])

  # Neutron refuses until a router joins the two networks.
  depends_on = [openstack_networking_router_interface_v2.machines]
}
