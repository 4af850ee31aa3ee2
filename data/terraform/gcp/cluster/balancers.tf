locals {
  published = var.public_zone != null
  front     = local.published ? "api" : "api-int"

  # Ingress has an address of its own: a backend reaches only itself there, and workers must reach the API.
  addresses = { for key, public in merge({ api-int = false, ingress = local.published }, local.published ? { api = true } : {}) :
    "${var.infra_id}-${key}" => { key = key, public = public }
  }
  address = { for name, address in local.addresses : address.key => google_compute_address.cluster[name].address }

  # A check sends no token and follows no redirect.
  checks = { for name, check in {
    api    = { port = 6443, path = "/readyz" }
    config = { port = 22623, path = "/healthz" }
    node   = { port = 19531, path = null }
    http   = { port = 80, path = null }
  } : "${var.infra_id}-${name}" => check }

  listeners = { for name, listener in {
    api-int = { address = "api-int", ports = [6443], roles = ["master"], check = "api" }
    config  = { address = "api-int", ports = [22623], roles = ["master", "bootstrap"], check = "config" }
    api     = { address = "api", ports = [6443], roles = ["master"], check = "api" }
    node    = { address = local.front, ports = [19531], roles = ["master"], check = "node" }
    ingress = { address = "ingress", ports = [80, 443], roles = [var.ingress.role], check = var.ingress.check }
    } : "${var.infra_id}-${name}" => merge(listener, { public = local.published && listener.address != "api-int" })
    if local.published || name != "api"
  }

  backends = merge(
    { for role in ["master", "bootstrap"] : role => [
      for name, group in var.instance_groups : google_compute_instance_group.cluster[name].self_link if group.role == role
    ] },
    { worker = concat([for group in google_compute_region_instance_group_manager.worker : group.instance_group], var.retired_groups) },
  )
}

resource "google_compute_address" "cluster" {
  for_each = local.addresses

  name         = each.key
  description  = var.mark
  labels       = var.labels
  address_type = each.value.public ? "EXTERNAL" : "INTERNAL"
  network_tier = each.value.public ? "PREMIUM" : null
  subnetwork   = each.value.public ? null : local.subnets.master
  purpose      = each.value.public ? null : "SHARED_LOADBALANCER_VIP"
}

resource "google_compute_region_health_check" "cluster" {
  for_each = local.checks

  name                = each.key
  description         = var.mark
  check_interval_sec  = 5
  timeout_sec         = 5
  healthy_threshold   = 2
  unhealthy_threshold = 2

  dynamic "https_health_check" {
    for_each = each.value.path == null ? [] : [each.value]
    content {
      port         = https_health_check.value.port
      request_path = https_health_check.value.path
    }
  }

  dynamic "tcp_health_check" {
    for_each = each.value.path == null ? [each.value] : []
    content {
      port = tcp_health_check.value.port
    }
  }
}

resource "google_compute_region_backend_service" "cluster" {
  for_each = local.listeners

  name                            = each.key
  description                     = var.mark
  protocol                        = "TCP"
  load_balancing_scheme           = each.value.public ? "EXTERNAL" : "INTERNAL"
  network                         = each.value.public ? null : local.network
  health_checks                   = [google_compute_region_health_check.cluster["${var.infra_id}-${each.value.check}"].self_link]
  connection_draining_timeout_sec = 30

  dynamic "backend" {
    for_each = flatten([for role in each.value.roles : local.backends[role]])
    content {
      group          = backend.value
      balancing_mode = "CONNECTION"
    }
  }
}

resource "google_compute_forwarding_rule" "cluster" {
  for_each = local.listeners

  name                  = each.key
  description           = var.mark
  labels                = var.labels
  ip_address            = local.address[each.value.address]
  ip_protocol           = "TCP"
  ports                 = each.value.ports
  backend_service       = google_compute_region_backend_service.cluster[each.key].self_link
  load_balancing_scheme = each.value.public ? "EXTERNAL" : "INTERNAL"
  network_tier          = "PREMIUM"
  network               = each.value.public ? null : local.network
  subnetwork            = each.value.public ? null : local.subnets.master
  # A VPN may end in another region.
  allow_global_access = local.published ? null : true
}
