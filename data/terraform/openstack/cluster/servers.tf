# The installer takes a server out of the state once it exists, so none is ever rebuilt, resized or deleted from here.
locals {
  new_servers = { for name, machine in var.machines : name => machine if !machine.has_server }
}

resource "openstack_compute_servergroup_v2" "masters" {
  name     = var.server_group
  policies = ["soft-anti-affinity"]
}

resource "openstack_blockstorage_volume_v3" "root" {
  for_each = { for name, machine in local.new_servers : name => machine.root_volume if machine.root_volume != null }

  name        = each.key
  description = var.mark.description
  size        = each.value.size
  volume_type = each.value.type
  image_id    = var.image_id

  availability_zone = each.value.zone
}

resource "openstack_compute_instance_v2" "machine" {
  for_each = local.new_servers

  name              = each.key
  tags              = concat(var.mark.tags, each.value.tags)
  flavor_id         = each.value.flavor_id
  image_id          = each.value.root_volume == null ? var.image_id : null
  availability_zone = each.value.zone
  user_data         = var.user_data[each.key]

  # Some clouds have no metadata service.
  config_drive = true

  network {
    port = openstack_networking_port_v2.machine[each.key].id
  }

  dynamic "block_device" {
    for_each = each.value.root_volume == null ? [] : [openstack_blockstorage_volume_v3.root[each.key].id]
    content {
      uuid                  = block_device.value
      source_type           = "volume"
      destination_type      = "volume"
      boot_index            = 0
      delete_on_termination = true
    }
  }

  dynamic "scheduler_hints" {
    for_each = each.value.role == "master" ? [openstack_compute_servergroup_v2.masters.id] : []
    content {
      group = scheduler_hints.value
    }
  }

  # A bound port cannot become a trunk's parent, and Ignition needs the router at once.
  depends_on = [openstack_networking_trunk_v2.node, openstack_networking_router_interface_v2.machines]
}
