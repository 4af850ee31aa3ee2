data "aws_service_principal" "ec2" {
  service_name = "ec2"
}

# Only add-ons call AWS, and only from masters. Beyond that, the roles are there for the user's own policies.
resource "aws_iam_role" "node" {
  for_each = toset(["master", "worker"])

  name = "${var.infra_id}-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = data.aws_service_principal.ec2.name } }]
  })

  tags = merge(local.owner, { Name = "${var.infra_id}-${each.key}" })
}

resource "aws_iam_role_policy" "addon" {
  for_each = var.addon_policies

  name   = each.key
  role   = aws_iam_role.node["master"].name
  policy = each.value
}

resource "aws_iam_instance_profile" "node" {
  for_each = aws_iam_role.node

  name = each.value.name
  role = each.value.name

  tags = merge(local.owner, { Name = each.value.name })
}
