resource "aws_route53_zone" "private" {
  name = var.domain
  # A zone is tagged only after it is made. Until then, this is its mark.
  comment = "kubernetes.io/cluster/${var.infra_id}=owned"

  vpc {
    vpc_id = local.vpc_id
  }

  tags = merge(local.owner, { Name = "${var.infra_id}-private" })

  # Users associate the zone with further VPCs, to reach an internal cluster from them.
  lifecycle {
    ignore_changes = [vpc]
  }
}

# Inside the VPC the private zone hides the public one, so it has every name.
resource "aws_route53_record" "private" {
  for_each = { "api" = "int", "api-int" = "int", "*.apps" = local.front }

  zone_id = aws_route53_zone.private.zone_id
  name    = "${each.key}.${var.domain}"
  type    = "A"

  alias {
    name                   = aws_lb.cluster[each.value].dns_name
    zone_id                = aws_lb.cluster[each.value].zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "public" {
  for_each = toset(local.published ? ["api", "*.apps"] : [])

  zone_id = var.public_zone_id
  name    = "${each.key}.${var.domain}"
  type    = "A"

  alias {
    name                   = aws_lb.cluster["ext"].dns_name
    zone_id                = aws_lb.cluster["ext"].zone_id
    evaluate_target_health = false
  }
}
