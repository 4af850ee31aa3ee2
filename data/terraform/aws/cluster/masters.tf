locals {
  masters = { for master in var.masters : master.name => master if var.launch }

  master_targets = merge([for master in local.masters : {
    for name, listener in local.listeners :
    "${master.name} ${name}" => { master = master.name, listener = name } if contains(listener.roles, "master")
  }]...)

  master_user_targets = merge([for master in local.masters : {
    for arn in master.target_group_arns : "${master.name} ${arn}" => { master = master.name, arn = arn }
  }]...)
}

resource "aws_instance" "master" {
  for_each = local.masters

  ami                         = each.value.image.id
  instance_type               = each.value.type
  subnet_id                   = local.private_subnets[each.value.zone]
  associate_public_ip_address = false
  vpc_security_group_ids      = concat([for group in ["node", "master"] : aws_security_group.cluster[group].id], each.value.security_groups)
  iam_instance_profile        = aws_iam_instance_profile.node["master"].name
  user_data_base64            = var.user_data["master"]

  # One hop keeps pods away from the user data.
  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
    instance_metadata_tags      = "disabled"
  }

  root_block_device {
    volume_size = each.value.volume.size
    volume_type = each.value.volume.type
    iops        = each.value.volume.iops
    encrypted   = true
    kms_key_id  = each.value.volume.kms_key_arn

    tags = merge(local.owner, { Name = each.key })
  }

  tags = merge(local.owner, { Name = each.key })

  # A machine that asked for api-int too early would be told "no such name" for 15 minutes.
  depends_on = [aws_route53_record.private]

  # A master holds an etcd member: only the installer may replace or restart it.
  lifecycle {
    ignore_changes = [ami, instance_type, subnet_id, user_data, user_data_base64, associate_public_ip_address, root_block_device]
  }
}

resource "aws_lb_target_group_attachment" "master" {
  for_each = local.master_targets

  target_group_arn = aws_lb_target_group.cluster[each.value.listener].arn
  target_id        = aws_instance.master[each.value.master][local.listeners[each.value.listener].target_type == "ip" ? "private_ip" : "id"]
}

data "aws_lb_target_group" "user" {
  for_each = toset(flatten(var.masters[*].target_group_arns))

  arn = each.key
}

resource "aws_lb_target_group_attachment" "master_user" {
  for_each = local.master_user_targets

  target_group_arn = each.value.arn
  target_id        = aws_instance.master[each.value.master][data.aws_lb_target_group.user[each.value.arn].target_type == "ip" ? "private_ip" : "id"]
}
