# What a killed run, or another copy of the directory, has made is taken over and not made again.

import {
  for_each = var.unrecorded.network[*]
  to       = openstack_networking_network_v2.cluster
  id       = each.value
}

import {
  for_each = var.unrecorded.subnet[*]
  to       = openstack_networking_subnet_v2.machines
  id       = each.value
}

import {
  for_each = var.unrecorded.router[*]
  to       = openstack_networking_router_v2.external
  id       = each.value
}

import {
  for_each = var.unrecorded.router_interface[*]
  to       = openstack_networking_router_interface_v2.machines
  id       = each.value
}

import {
  for_each = var.unrecorded.server_group[*]
  to       = openstack_compute_servergroup_v2.masters
  id       = each.value
}

import {
  for_each = var.unrecorded.floating_ip[*]
  to       = openstack_networking_floatingip_v2.api[0]
  id       = each.value
}

import {
  for_each = var.unrecorded.security_groups
  to       = openstack_networking_secgroup_v2.role[each.key]
  id       = each.value
}

import {
  for_each = { for name, id in var.unrecorded.rules : name => id if contains(keys(local.ingress), name) }
  to       = openstack_networking_secgroup_rule_v2.ingress[each.key]
  id       = each.value
}

import {
  for_each = var.unrecorded.ports
  to       = openstack_networking_port_v2.machine[each.key]
  id       = each.value
}
