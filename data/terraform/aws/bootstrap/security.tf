resource "aws_security_group" "bootstrap" {
  name_prefix = "bootstrap-"
  description = "The bootstrap machine"
  vpc_id      = var.cluster.vpc_id

  tags = { Name = var.name }
}

resource "aws_vpc_security_group_ingress_rule" "from_group" {
  for_each = {
    "masters register"         = { to = aws_security_group.bootstrap.id, from = var.cluster.master_security_group, port = 22623 }
    "balancer to bootstrap"    = { to = aws_security_group.bootstrap.id, from = var.cluster.balancer_security_group, port = 22623 }
    "bootstrap checks etcd"    = { to = var.cluster.master_security_group, from = aws_security_group.bootstrap.id, port = 2379 }
    "bootstrap checks the API" = { to = var.cluster.master_security_group, from = aws_security_group.bootstrap.id, port = 6443 }
    "bootstrap checks configs" = { to = var.cluster.master_security_group, from = aws_security_group.bootstrap.id, port = 22623 }
    "bootstrap relays logs"    = { to = var.cluster.master_security_group, from = aws_security_group.bootstrap.id, port = 19531 }
  }

  description                  = each.key
  security_group_id            = each.value.to
  referenced_security_group_id = each.value.from
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_ingress_rule" "from_anywhere" {
  for_each = { "SSH" = 22, "logs for gather bootstrap" = 19531 }

  description       = each.key
  security_group_id = aws_security_group.bootstrap.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = each.value
  to_port           = each.value
}

resource "aws_vpc_security_group_egress_rule" "anywhere" {
  security_group_id = aws_security_group.bootstrap.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"
}
