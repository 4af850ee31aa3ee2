# It has no service account, and so no rights in the project.
resource "google_compute_instance" "bootstrap" {
  name         = var.name
  description  = var.mark
  labels       = var.labels
  zone         = var.machine.zone
  machine_type = var.machine.type
  # The masters admit it, and it admits them, as one of their own.
  tags     = concat(["${var.infra_id}-node", "${var.infra_id}-master", var.name], var.machine.tags)
  metadata = { user-data = var.user_data, block-project-ssh-keys = "TRUE" }

  boot_disk {
    kms_key_self_link               = var.machine.disk.key
    disk_encryption_service_account = var.machine.disk.key_account

    initialize_params {
      image  = var.machine.disk.image
      size   = var.machine.disk.size
      type   = var.machine.disk.type
      labels = var.labels
    }
  }

  network_interface {
    subnetwork = var.subnet

    dynamic "access_config" {
      for_each = var.published ? [1] : []
      content {}
    }
  }

  lifecycle {
    ignore_changes = all
  }
}

resource "google_compute_firewall" "ssh" {
  project       = var.place.host_project
  name          = var.name
  description   = var.mark
  network       = var.network
  target_tags   = [var.name]
  source_ranges = ["0.0.0.0/0"]

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }

  # A dry run has no link to the network.
  lifecycle {
    ignore_changes = [network]
  }
}

import {
  for_each = [for found in var.existing : found if found.kind == "instance" && found.name == var.name]

  to = google_compute_instance.bootstrap
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "firewall rule" && found.name == var.name]

  to = google_compute_firewall.ssh
  id = each.value.id
}
