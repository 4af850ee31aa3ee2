locals {
  anywhere = "0.0.0.0/0"
  inside   = var.network.cidr

  # A rule without a source admits the masters' group.
  node_rules = {
    icmp           = { protocol = "icmp", source = local.inside }
    ssh            = { protocol = "tcp", from = 22, source = local.inside }
    http           = { protocol = "tcp", from = 80, source = local.inside }
    https          = { protocol = "tcp", from = 443, source = local.inside }
    vxlan          = { protocol = "udp", from = 4789, source = local.inside }
    host-services  = { protocol = "tcp", from = 9000, to = 9999, source = local.inside }
    kubelet        = { protocol = "tcp", from = 10250, source = local.inside }
    kube-proxy     = { protocol = "tcp", from = 10256, source = local.inside }
    node-ports-tcp = { protocol = "tcp", from = 30000, to = 32767, source = local.inside }
    node-ports-udp = { protocol = "udp", from = 30000, to = 32767, source = local.inside }
  }

  # A rule cannot name the address that is called, so these open the nodes' own ports too, but for etcd's.
  service_rules = { for name, rule in {
    services-tcp-low  = { protocol = "tcp", from = 1, to = 2378, source = local.inside }
    services-tcp-high = { protocol = "tcp", from = 2381, to = 65535, source = local.inside }
    services-udp      = { protocol = "udp", from = 1, to = 65534, source = local.inside }
  } : name => rule if var.service_ports }

  rules = {
    worker = merge(local.node_rules, local.service_rules, {
      node-api = { protocol = "tcp", from = 19531 }
    })
    master = merge(local.node_rules, local.service_rules, {
      api                = { protocol = "tcp", from = 6443, source = local.inside }
      config             = { protocol = "tcp", from = 22623, source = local.inside }
      journal            = { protocol = "tcp", from = 19531, source = local.inside }
      etcd               = { protocol = "tcp", from = 2379, to = 2380 }
      controller-manager = { protocol = "tcp", from = 10257, source = local.inside }
      scheduler          = { protocol = "tcp", from = 10259, source = local.inside }
    })
    service = {
      icmp    = { protocol = "icmp", source = local.inside }
      ssh     = { protocol = "tcp", from = 22, source = var.ssh ? local.anywhere : local.inside }
      dns-tcp = { protocol = "tcp", from = 53, source = local.inside }
      dns-udp = { protocol = "udp", from = 53, source = local.inside }
      config  = { protocol = "tcp", from = 22623, source = local.inside }
      http    = { protocol = "tcp", from = 80, source = local.anywhere }
      https   = { protocol = "tcp", from = 443, source = local.anywhere }
      api     = { protocol = "tcp", from = 6443, source = local.anywhere }
      journal = { protocol = "tcp", from = 19531, source = local.anywhere }
    }
  }

  ingress = merge([
    for role, rules in local.rules : {
      for name, rule in rules : "${role} ${name}" => merge(rule, { role = role })
    }
  ]...)
}

resource "openstack_networking_secgroup_v2" "role" {
  for_each = toset(keys(local.rules))

  name        = "${var.infra_id}-${each.key}"
  description = var.mark.description
  tags        = var.mark.tags
}

resource "openstack_networking_secgroup_rule_v2" "ingress" {
  for_each = local.ingress

  security_group_id = openstack_networking_secgroup_v2.role[each.value.role].id
  description       = each.key
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = each.value.protocol
  port_range_min    = try(each.value.from, null)
  port_range_max    = try(each.value.to, each.value.from, null)
  remote_ip_prefix  = try(each.value.source, null)
  remote_group_id   = can(each.value.source) ? null : openstack_networking_secgroup_v2.role["master"].id
}
