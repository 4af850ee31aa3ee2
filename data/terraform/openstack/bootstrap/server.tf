resource "openstack_networking_port_v2" "bootstrap" {
  name           = var.name
  description    = var.mark.description
  tags           = var.mark.tags
  admin_state_up = true
  network_id     = var.cluster.network_id

  # It serves configs as a master does, and probes the masters' etcd.
  security_group_ids = concat([var.cluster.master_security_group_id], var.machine.security_group_ids)

  fixed_ip {
    subnet_id  = var.cluster.subnet_id
    ip_address = var.machine.address
  }

  dynamic "extra_dhcp_option" {
    for_each = var.dns_server[*]
    content {
      name  = "dns-server"
      value = extra_dhcp_option.value
    }
  }
}

resource "openstack_blockstorage_volume_v3" "root" {
  count = var.machine.root_volume == null ? 0 : 1

  name        = var.name
  description = var.mark.description
  size        = var.machine.root_volume.size
  volume_type = var.machine.root_volume.type
  image_id    = var.image_id

  availability_zone = var.machine.root_volume.zone

  lifecycle {
    ignore_changes = [image_id]
  }
}

resource "openstack_compute_instance_v2" "bootstrap" {
  name              = var.name
  tags              = var.mark.tags
  flavor_id         = var.machine.flavor_id
  image_id          = var.machine.root_volume == null ? var.image_id : null
  availability_zone = var.machine.zone
  user_data         = var.user_data
  config_drive      = true

  network {
    port = openstack_networking_port_v2.bootstrap.id
  }

  dynamic "block_device" {
    for_each = openstack_blockstorage_volume_v3.root[*].id
    content {
      uuid                  = block_device.value
      source_type           = "volume"
      destination_type      = "volume"
      boot_index            = 0
      delete_on_termination = true
    }
  }
}
