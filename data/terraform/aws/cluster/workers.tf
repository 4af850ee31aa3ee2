locals {
  groups = { for group in var.groups : group.name => group if var.launch }
}

resource "aws_launch_template" "worker" {
  for_each = local.groups

  name          = each.key
  image_id      = each.value.image.id
  instance_type = each.value.type
  user_data     = var.user_data[each.value.pool]

  iam_instance_profile {
    name = aws_iam_instance_profile.node["worker"].name
  }

  network_interfaces {
    device_index                = 0
    associate_public_ip_address = false
    delete_on_termination       = true
    security_groups             = concat([for group in ["node", "worker"] : aws_security_group.cluster[group].id], each.value.security_groups)
  }

  # One hop keeps pods away from the user data.
  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
    instance_metadata_tags      = "disabled"
  }

  block_device_mappings {
    device_name = each.value.image.root_device

    ebs {
      volume_size           = each.value.volume.size
      volume_type           = each.value.volume.type
      iops                  = each.value.volume.iops
      encrypted             = true
      kms_key_id            = each.value.volume.kms_key_arn
      delete_on_termination = true
    }
  }

  dynamic "instance_market_options" {
    for_each = each.value.spot ? ["spot"] : []

    content {
      market_type = "spot"

      spot_options {
        max_price = each.value.max_price
      }
    }
  }

  # The provider's default tags reach neither what a template launches nor a group.
  dynamic "tag_specifications" {
    for_each = ["instance", "volume", "network-interface"]

    content {
      resource_type = tag_specifications.value
      tags          = merge(var.account.tags, { Name = each.key })
    }
  }

  tags = merge(local.owner, { Name = each.key })
}

resource "aws_autoscaling_group" "worker" {
  for_each = local.groups

  name                = each.key
  min_size            = each.value.replicas
  max_size            = each.value.replicas
  vpc_zone_identifier = [for zone in each.value.zones : local.private_subnets[zone]]
  target_group_arns = concat(
    [for name, listener in local.listeners : aws_lb_target_group.cluster[name].arn if contains(listener.roles, "worker")],
    each.value.target_group_arns,
  )
  # Rebalancing would terminate nodes without draining them.
  suspended_processes = ["AZRebalance"]
  # One failed launch would fail the apply, although the group tries again. The installer waits for Nodes instead.
  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.worker[each.key].id
    version = "$Latest"
  }

  dynamic "tag" {
    for_each = merge(var.account.tags, { Name = each.key })

    content {
      key                 = tag.key
      value               = tag.value
      propagate_at_launch = true
    }
  }

  # As for masters, api-int must resolve before the first machine asks.
  depends_on = [aws_route53_record.private]

  # From here on the installer sets the size: a lower one here would end nodes that were not drained.
  lifecycle {
    ignore_changes = [min_size, max_size]
  }
}
