resource "openstack_networking_network_v2" "cluster" {
  name           = "${var.infra_id}-network"
  description    = var.mark.description
  tags           = var.mark.tags
  admin_state_up = true
}

resource "openstack_networking_subnet_v2" "machines" {
  name            = "${var.infra_id}-machines"
  description     = var.mark.description
  tags            = var.mark.tags
  network_id      = openstack_networking_network_v2.cluster.id
  cidr            = var.network.cidr
  gateway_ip      = var.network.router
  dns_nameservers = var.external_dns

  allocation_pool {
    start = var.network.first_free
    end   = var.network.last_free
  }
}

resource "openstack_networking_router_v2" "external" {
  name                = "${var.infra_id}-router"
  description         = var.mark.description
  tags                = var.mark.tags
  admin_state_up      = true
  external_network_id = var.external_network.id
}

resource "openstack_networking_router_interface_v2" "machines" {
  router_id = openstack_networking_router_v2.external.id
  subnet_id = openstack_networking_subnet_v2.machines.id
}
