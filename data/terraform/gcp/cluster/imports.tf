# An import does nothing where the state has the resource.

import {
  for_each = [for found in var.existing : found if found.kind == "network" && contains(local.new_network, found.name)]

  to = google_compute_network.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "subnet" && contains(keys(local.new_subnets), found.name)]

  to = google_compute_subnetwork.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "router" && contains(local.new_network, found.name)]

  to = google_compute_router.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "NAT" && contains(keys(local.new_subnets), found.name)]

  to = google_compute_router_nat.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "firewall rule" && contains(keys(local.rules), found.name)]

  to = google_compute_firewall.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "address" && contains(keys(local.addresses), found.name)]

  to = google_compute_address.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "health check" && contains(keys(local.checks), found.name)]

  to = google_compute_region_health_check.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "backend service" && contains(keys(local.listeners), found.name)]

  to = google_compute_region_backend_service.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "forwarding rule" && contains(keys(local.listeners), found.name)]

  to = google_compute_forwarding_rule.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "private zone" && found.name == var.infra_id]

  to = google_dns_managed_zone.private[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "service account" && contains(keys(local.account_ids), found.name)]

  to = google_service_account.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "instance" && contains(keys(local.masters), found.name)]

  to = google_compute_instance.master[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "instance group" && contains(keys(var.instance_groups), found.name)]

  to = google_compute_instance_group.cluster[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "instance template" && contains(keys(local.templates), found.name)]

  to = google_compute_instance_template.worker[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "managed group" && contains(keys(var.groups), found.name)]

  to = google_compute_region_instance_group_manager.worker[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "private record" && contains(keys(local.private_records), found.name)]

  to = google_dns_record_set.private[each.value.name]
  id = each.value.id
}

import {
  for_each = [for found in var.existing : found if found.kind == "public record" && contains(keys(local.public_records), found.name)]

  to = google_dns_record_set.public[each.value.name]
  id = each.value.id
}
