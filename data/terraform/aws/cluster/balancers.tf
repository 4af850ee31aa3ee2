locals {
  balancers = toset(local.published ? ["int", "ext"] : ["int"])
  # The balancer that users and applications' visitors come through.
  front = local.published ? "ext" : "int"

  # Without workers, the masters run the applications.
  ingress_roles = sum(concat([0], var.groups[*].replicas)) == 0 ? ["master", "worker"] : ["worker"]

  # Masters are IP targets, because an instance target cannot reach itself through the balancer.
  # An autoscaling group can register only instances.
  # "node" is the node API, which the installer needs most when the Kubernetes API is down.
  listeners = {
    for name, listener in {
      aint = { balancer = "int", port = 6443, health_path = "/readyz", target_type = "ip", roles = ["master"] }
      conf = { balancer = "int", port = 22623, health_path = "/healthz", target_type = "ip", roles = ["master"] }
      aext = { balancer = "ext", port = 6443, health_path = "/readyz", target_type = "ip", roles = ["master"] }
      node = { balancer = local.front, port = 19531, health_path = null, target_type = "ip", roles = ["master"] }
      http = { balancer = local.front, port = 80, health_path = null, target_type = "instance", roles = local.ingress_roles }
      tls  = { balancer = local.front, port = 443, health_path = null, target_type = "instance", roles = local.ingress_roles }
    } : name => listener if contains(local.balancers, listener.balancer)
  }
}

resource "aws_lb" "cluster" {
  for_each = local.balancers

  # The infra ID comes last because it may start with "internal-", and a name may not.
  name                             = "${each.key}-${var.infra_id}"
  load_balancer_type               = "network"
  internal                         = each.key == "int"
  subnets                          = [for zone in var.zones : each.key == "int" ? local.private_subnets[zone] : local.public_subnets[zone]]
  security_groups                  = [aws_security_group.cluster[each.key].id]
  enable_cross_zone_load_balancing = true

  tags = merge(local.owner, { Name = "${var.infra_id}-${each.key}" })
}

resource "aws_lb_target_group" "cluster" {
  for_each = local.listeners

  name        = "${var.infra_id}-${each.key}"
  vpc_id      = local.vpc_id
  protocol    = "TCP"
  port        = each.value.port
  target_type = each.value.target_type
  # Behind the internal balancer, a target that kept the client's address could not be its own client.
  preserve_client_ip   = each.value.target_type == "instance" && each.value.balancer == "ext"
  deregistration_delay = 30

  health_check {
    protocol            = each.value.health_path == null ? "TCP" : "HTTPS"
    path                = each.value.health_path
    interval            = var.health_check.interval
    timeout             = var.health_check.timeout
    healthy_threshold   = var.health_check.threshold
    unhealthy_threshold = var.health_check.threshold
  }

  tags = merge(local.owner, { Name = "${var.infra_id}-${each.key}" })
}

resource "aws_lb_listener" "cluster" {
  for_each = local.listeners

  load_balancer_arn = aws_lb.cluster[each.value.balancer].arn
  protocol          = "TCP"
  port              = each.value.port

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.cluster[each.key].arn
  }

  tags = local.owner
}
