# The network is made here or is the user's. Other files know it only by these three values.
locals {
  vpc_id          = var.new_vpc == null ? var.existing_vpc.id : aws_vpc.cluster[0].id
  private_subnets = var.new_vpc == null ? var.existing_vpc.private : { for zone, link in aws_route_table_association.private : zone => link.subnet_id }
  public_subnets  = var.new_vpc == null ? var.existing_vpc.public : { for zone, link in aws_route_table_association.public : zone => link.subnet_id }
}

locals {
  new_vpcs  = var.new_vpc == null ? 0 : 1
  new_zones = var.new_vpc == null ? toset([]) : var.zones
}

resource "aws_ec2_tag" "shared" {
  for_each = toset(var.new_vpc == null ? concat(values(var.existing_vpc.private), values(var.existing_vpc.public)) : [])

  resource_id = each.key
  key         = "kubernetes.io/cluster/${var.infra_id}"
  value       = "shared"
}

resource "aws_vpc" "cluster" {
  count = local.new_vpcs

  cidr_block = var.new_vpc.cidr
  # A private hosted zone needs both.
  enable_dns_support   = true
  enable_dns_hostnames = true

  tags = merge(local.owner, { Name = "${var.infra_id}-vpc" })
}

resource "aws_vpc_dhcp_options" "cluster" {
  count = local.new_vpcs

  domain_name         = var.account.region == "us-east-1" ? "ec2.internal" : "${var.account.region}.compute.internal"
  domain_name_servers = ["AmazonProvidedDNS"]

  tags = merge(local.owner, { Name = "${var.infra_id}-dhcp" })
}

resource "aws_vpc_dhcp_options_association" "cluster" {
  count = local.new_vpcs

  vpc_id          = aws_vpc.cluster[0].id
  dhcp_options_id = aws_vpc_dhcp_options.cluster[0].id
}

resource "aws_subnet" "public" {
  for_each = local.new_zones

  vpc_id            = aws_vpc_dhcp_options_association.cluster[0].vpc_id
  availability_zone = each.key
  cidr_block        = var.new_vpc.public[each.key]

  tags = merge(local.owner, { Name = "${var.infra_id}-public-${each.key}", "kubernetes.io/role/elb" = "1" })
}

resource "aws_subnet" "private" {
  for_each = local.new_zones

  vpc_id            = aws_vpc_dhcp_options_association.cluster[0].vpc_id
  availability_zone = each.key
  cidr_block        = var.new_vpc.private[each.key]

  tags = merge(local.owner, { Name = "${var.infra_id}-private-${each.key}", "kubernetes.io/role/internal-elb" = "1" })
}
