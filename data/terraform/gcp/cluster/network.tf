locals {
  new_network = length(var.network.ranges) > 0 ? toset([var.infra_id]) : toset([])
  new_subnets = { for role, range in var.network.ranges : "${var.infra_id}-${role}" => { role = role, range = range } }

  network = length(local.new_network) > 0 ? google_compute_network.cluster[var.infra_id].self_link : var.network.link
  subnets = merge(var.network.subnets, { for name, subnet in local.new_subnets : subnet.role => google_compute_subnetwork.cluster[name].self_link })
}

resource "google_compute_network" "cluster" {
  for_each = local.new_network

  name                    = each.key
  description             = var.mark
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "cluster" {
  for_each = local.new_subnets

  name                     = each.key
  description              = var.mark
  network                  = local.network
  ip_cidr_range            = each.value.range
  private_ip_google_access = true
}

resource "google_compute_router" "cluster" {
  for_each = local.new_network

  name        = each.key
  description = var.mark
  network     = local.network
}

resource "google_compute_router_nat" "cluster" {
  for_each = local.new_subnets

  name                               = each.key
  router                             = google_compute_router.cluster[var.infra_id].name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"
  # This bounds a machine's connections to one destination. The default of 64 stalls image pulls and webhooks.
  min_ports_per_vm = each.value.role == "master" ? 7168 : 1024

  subnetwork {
    name                    = google_compute_subnetwork.cluster[each.key].self_link
    source_ip_ranges_to_nat = ["ALL_IP_RANGES"]
  }
}
