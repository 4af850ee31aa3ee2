data "aws_service_principal" "ec2" {
  service_name = "ec2"
}

# The role allows nothing: the machine reads the bucket through presigned URLs.
resource "aws_iam_role" "bootstrap" {
  name = var.name
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = data.aws_service_principal.ec2.name } }]
  })

  tags = { Name = var.name }
}

resource "aws_iam_instance_profile" "bootstrap" {
  name = var.name
  role = aws_iam_role.bootstrap.name

  tags = { Name = var.name }
}
