locals {
  masters = { for name, machine in var.machines : name => machine if machine.pool == "master" }

  metadata = {
    # The host name then has the zone, which the Node is labelled with.
    VmDnsSetting           = "ZonalOnly"
    block-project-ssh-keys = "TRUE"
  }
}

resource "google_compute_instance" "master" {
  for_each = local.masters

  name         = each.key
  description  = var.mark
  labels       = var.labels
  zone         = each.value.zone
  machine_type = each.value.type
  tags         = concat([local.tags.node, local.tags.master], each.value.tags)
  metadata     = merge(local.metadata, { user-data = var.user_data.master })

  boot_disk {
    kms_key_self_link               = each.value.disk.key
    disk_encryption_service_account = each.value.disk.key_account

    initialize_params {
      image  = each.value.disk.image
      size   = each.value.disk.size
      type   = each.value.disk.type
      labels = var.labels
    }
  }

  network_interface {
    subnetwork = local.subnets.master
  }

  service_account {
    email  = coalesce(each.value.account, local.accounts.master)
    scopes = ["cloud-platform"]
  }

  scheduling {
    on_host_maintenance = each.value.migrates ? "MIGRATE" : "TERMINATE"
  }

  dynamic "guest_accelerator" {
    for_each = each.value.gpus
    content {
      type  = guest_accelerator.value.type
      count = guest_accelerator.value.count
    }
  }

  # The installer replaces a master, after it has taken it out of etcd.
  lifecycle {
    ignore_changes = all
  }

  # A name that was missing at the first try would be cached as missing.
  depends_on = [google_compute_firewall.cluster, google_dns_record_set.private, google_compute_router_nat.cluster]
}

resource "google_compute_instance_group" "cluster" {
  for_each = var.instance_groups

  name        = each.key
  description = var.mark
  zone        = each.value.zone
  network     = local.network
  # The installer adds the bootstrap machine to its group.
  instances = each.value.role == "master" ? [for master in google_compute_instance.master : master.self_link if master.zone == each.value.zone] : null
}
