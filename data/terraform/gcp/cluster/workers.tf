locals {
  templates = { for name, machine in var.machines : name => machine if machine.pool != "master" }
}

resource "google_compute_instance_template" "worker" {
  for_each = local.templates

  name                 = each.key
  description          = var.mark
  instance_description = var.mark
  labels               = var.labels
  machine_type         = each.value.type
  tags                 = concat([local.tags.node, local.tags.worker], each.value.tags)
  metadata             = merge(local.metadata, { user-data = var.user_data[each.value.pool] })

  disk {
    boot         = true
    device_name  = "boot"
    source_image = each.value.disk.image
    disk_size_gb = each.value.disk.size
    disk_type    = each.value.disk.type
    labels       = var.labels

    dynamic "disk_encryption_key" {
      for_each = each.value.disk.key == null ? [] : [each.value.disk]
      content {
        kms_key_self_link       = disk_encryption_key.value.key
        kms_key_service_account = disk_encryption_key.value.key_account
      }
    }
  }

  network_interface {
    subnetwork = local.subnets.worker
  }

  service_account {
    email  = coalesce(each.value.account, local.accounts.worker)
    scopes = ["cloud-platform"]
  }

  scheduling {
    provisioning_model          = each.value.spot ? "SPOT" : "STANDARD"
    preemptible                 = each.value.spot
    automatic_restart           = !each.value.spot
    instance_termination_action = each.value.spot ? "STOP" : null
    on_host_maintenance         = each.value.migrates ? "MIGRATE" : "TERMINATE"
  }

  dynamic "guest_accelerator" {
    for_each = each.value.gpus
    content {
      type  = guest_accelerator.value.type
      count = guest_accelerator.value.count
    }
  }

  # Other content has another name.
  lifecycle {
    ignore_changes = all
  }
}

resource "google_compute_region_instance_group_manager" "worker" {
  for_each = var.groups

  name                      = each.key
  description               = var.mark
  base_instance_name        = each.value.set
  distribution_policy_zones = each.value.zones

  version {
    instance_template = google_compute_instance_template.worker[each.value.template].self_link
  }

  # A repaired instance keeps its name, and the cluster gives a Node's name only to a machine that has its certificate.
  stateful_disk {
    device_name = "boot"
    delete_rule = "ON_PERMANENT_INSTANCE_DELETION"
  }

  # The group never deletes an instance by itself: the installer drains it first.
  update_policy {
    type                         = "OPPORTUNISTIC"
    instance_redistribution_type = "NONE"
    minimal_action               = "REPLACE"
    replacement_method           = "RECREATE"
    max_surge_fixed              = 0
    max_unavailable_fixed        = length(each.value.zones)
  }
}
