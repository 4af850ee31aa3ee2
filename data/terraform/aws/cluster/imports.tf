# What another copy of the install directory, or a killed run, has made and the state lacks.
locals {
  imports = { for found in var.imports : found.resource => found... }
}

import {
  for_each = [for found in lookup(local.imports, "aws_instance.master", []) : found if contains(keys(local.masters), found.key)]

  to = aws_instance.master[each.value.key]
  id = each.value.id
}

import {
  for_each = [for found in lookup(local.imports, "aws_autoscaling_group.worker", []) : found if contains(keys(local.groups), found.key)]

  to = aws_autoscaling_group.worker[each.value.key]
  id = each.value.id
}

import {
  for_each = [for found in lookup(local.imports, "aws_launch_template.worker", []) : found if contains(keys(local.groups), found.key)]

  to = aws_launch_template.worker[each.value.key]
  id = each.value.id
}

import {
  for_each = [
    for found in lookup(local.imports, "aws_vpc_security_group_ingress_rule.from_group", []) :
    found if contains(keys(merge(local.group_rules, local.balancer_rules)), found.key)
  ]

  to = aws_vpc_security_group_ingress_rule.from_group[each.value.key]
  id = each.value.id
}

import {
  for_each = [
    for found in lookup(local.imports, "aws_vpc_security_group_ingress_rule.from_address", []) :
    found if contains(keys(local.address_rules), found.key)
  ]

  to = aws_vpc_security_group_ingress_rule.from_address[each.value.key]
  id = each.value.id
}

import {
  for_each = lookup(local.imports, "aws_lb_target_group.cluster", [])

  to = aws_lb_target_group.cluster[each.value.key]
  id = each.value.id
}

import {
  for_each = lookup(local.imports, "aws_lb_listener.cluster", [])

  to = aws_lb_listener.cluster[each.value.key]
  id = each.value.id
}
