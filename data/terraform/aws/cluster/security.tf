locals {
  # Every master and worker is in "node" and in the group of its role. Each balancer has its own.
  security_groups = setunion(["node", "master", "worker"], local.balancers)

  # The cloud controller refuses an instance with two groups that have the cluster's tag, so those of the roles then get another.
  role_group_owner = contains(keys(var.addon_policies), "loadbalancer-aws") ? tomap({ "openshift-install/cluster" = var.infra_id }) : local.owner

  # Whom a group admits, by the group that the sender is in. The host services include the agents' health, on 9257.
  group_rules = {
    "node ICMP"           = { to = "node", from = "node", protocol = "icmp", ports = [-1, -1] }
    "VXLAN"               = { to = "node", from = "node", protocol = "udp", ports = [4789, 4789] }
    "host services, TCP"  = { to = "node", from = "node", protocol = "tcp", ports = [9000, 9999] }
    "host services, UDP"  = { to = "node", from = "node", protocol = "udp", ports = [9000, 9999] }
    "kubelet"             = { to = "node", from = "node", protocol = "tcp", ports = [10250, 10250] }
    "NodePorts, TCP"      = { to = "node", from = "node", protocol = "tcp", ports = [30000, 32767] }
    "NodePorts, UDP"      = { to = "node", from = "node", protocol = "udp", ports = [30000, 32767] }
    "kube-proxy health"   = { to = "node", from = "master", protocol = "tcp", ports = [10256, 10256] }
    "ingress health"      = { to = "node", from = "master", protocol = "tcp", ports = [443, 443] }
    "node API"            = { to = "node", from = "master", protocol = "tcp", ports = [19531, 19531] }
    "API Service"         = { to = "master", from = "node", protocol = "tcp", ports = [6443, 6443] }
    "etcd"                = { to = "master", from = "master", protocol = "tcp", ports = [2379, 2380] }
    "controller metrics"  = { to = "master", from = "node", protocol = "tcp", ports = [10257, 10257] }
    "scheduler metrics"   = { to = "master", from = "node", protocol = "tcp", ports = [10259, 10259] }
    "config health"       = { to = "master", from = "master", protocol = "tcp", ports = [22623, 22623] }
    "configs for joiners" = { to = "int", from = "node", protocol = "tcp", ports = [22623, 22623] }
  }

  balancer_rules = merge([for name, listener in local.listeners : {
    for role in listener.roles :
    "${name} balancer to ${role}" => { to = role, from = listener.balancer, protocol = "tcp", ports = [listener.port, listener.port] }
  }]...)

  # Whom a group admits, by address. An internal balancer has no public address, so for
  # it "anywhere" is whatever the user has routed to the VPC.
  address_rules = merge(
    { for cidr in var.machine_networks : "SSH from ${cidr}" => { to = "node", cidr = cidr, port = 22 } },
    { for cidr in var.machine_networks : "API from ${cidr}" => { to = "int", cidr = cidr, port = 6443 } },
    { for port in [6443, 19531, 80, 443] : "${port} from anywhere" => { to = local.front, cidr = "0.0.0.0/0", port = port } },
  )
}

resource "aws_security_group" "cluster" {
  for_each = local.security_groups

  # The infra ID comes last because it may start with "sg-", and a name may not.
  name        = "${each.key}-${var.infra_id}"
  description = "Cluster ${var.infra_id}"
  vpc_id      = local.vpc_id

  tags = merge(contains(["master", "worker"], each.key) ? local.role_group_owner : local.owner, { Name = "${var.infra_id}-${each.key}" })
}

resource "aws_vpc_security_group_ingress_rule" "from_group" {
  for_each = merge(local.group_rules, local.balancer_rules)

  description                  = each.key
  security_group_id            = aws_security_group.cluster[each.value.to].id
  referenced_security_group_id = aws_security_group.cluster[each.value.from].id
  ip_protocol                  = each.value.protocol
  from_port                    = each.value.ports[0]
  to_port                      = each.value.ports[1]

  tags = local.owner
}

resource "aws_vpc_security_group_ingress_rule" "from_address" {
  for_each = local.address_rules

  description       = each.key
  security_group_id = aws_security_group.cluster[each.value.to].id
  cidr_ipv4         = each.value.cidr
  ip_protocol       = "tcp"
  from_port         = each.value.port
  to_port           = each.value.port

  tags = local.owner
}

# Without "fragmentation needed", large packets to a path with a smaller MTU vanish.
resource "aws_vpc_security_group_ingress_rule" "path_mtu" {
  for_each = local.balancers

  description       = "path MTU discovery"
  security_group_id = aws_security_group.cluster[each.key].id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "icmp"
  from_port         = 3
  to_port           = 4

  tags = local.owner
}

resource "aws_vpc_security_group_egress_rule" "anywhere" {
  for_each = setunion(["node"], local.balancers)

  security_group_id = aws_security_group.cluster[each.key].id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"

  tags = local.owner
}
