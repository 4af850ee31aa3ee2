resource "aws_instance" "bootstrap" {
  ami                         = var.machine.image.id
  instance_type               = var.machine.type
  subnet_id                   = var.cluster.subnet_id
  associate_public_ip_address = var.published
  vpc_security_group_ids      = [aws_security_group.bootstrap.id]
  iam_instance_profile        = aws_iam_instance_profile.bootstrap.name
  user_data_base64            = var.user_data

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
    instance_metadata_tags      = "disabled"
  }

  root_block_device {
    volume_size = var.machine.volume.size
    volume_type = "gp3"
    encrypted   = true
    kms_key_id  = var.machine.volume.kms_key_arn

    tags = { Name = var.name }
  }

  tags = { Name = var.name }

  # Ignition gives up on an object that is not there yet. And once the machine is a target, the installer takes all else for made.
  depends_on = [
    aws_s3_object.staged,
    aws_vpc_security_group_egress_rule.anywhere,
    aws_vpc_security_group_ingress_rule.from_group,
    aws_vpc_security_group_ingress_rule.from_anywhere,
  ]

  # Each run signs new URLs, and the machine holds the list of masters: it stays as it is.
  lifecycle {
    ignore_changes = [ami, instance_type, user_data, user_data_base64, associate_public_ip_address, root_block_device]
  }
}

resource "aws_lb_target_group_attachment" "configs" {
  target_group_arn = var.cluster.config_target_group
  target_id        = aws_instance.bootstrap.private_ip
}
