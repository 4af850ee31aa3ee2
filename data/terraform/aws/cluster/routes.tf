resource "aws_internet_gateway" "cluster" {
  count = local.new_vpcs

  vpc_id = aws_vpc.cluster[0].id

  tags = merge(local.owner, { Name = "${var.infra_id}-igw" })
}

resource "aws_route_table" "public" {
  count = local.new_vpcs

  vpc_id = aws_vpc.cluster[0].id

  tags = merge(local.owner, { Name = "${var.infra_id}-public" })
}

resource "aws_route" "public" {
  count = local.new_vpcs

  route_table_id         = aws_route_table.public[0].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.cluster[0].id
}

resource "aws_route_table_association" "public" {
  for_each = local.new_zones

  subnet_id = aws_subnet.public[each.key].id
  # Through the route, because a subnet takes a NAT gateway or a public balancer only once it is public.
  route_table_id = aws_route.public[0].route_table_id
}

resource "aws_eip" "nat" {
  for_each = local.new_zones

  domain = "vpc"

  tags = merge(local.owner, { Name = "${var.infra_id}-nat-${each.key}" })
}

# One in each zone, so that the loss of a zone cuts off no other.
resource "aws_nat_gateway" "zone" {
  for_each = local.new_zones

  allocation_id = aws_eip.nat[each.key].id
  subnet_id     = aws_route_table_association.public[each.key].subnet_id

  tags = merge(local.owner, { Name = "${var.infra_id}-nat-${each.key}" })
}

resource "aws_route_table" "private" {
  for_each = local.new_zones

  vpc_id = aws_vpc.cluster[0].id

  tags = merge(local.owner, { Name = "${var.infra_id}-private-${each.key}" })
}

resource "aws_route" "private" {
  for_each = local.new_zones

  route_table_id         = aws_route_table.private[each.key].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.zone[each.key].id
}

resource "aws_route_table_association" "private" {
  for_each = local.new_zones

  subnet_id      = aws_subnet.private[each.key].id
  route_table_id = aws_route_table.private[each.key].id
}

# Traffic to S3, where many registries keep their layers, avoids the NAT gateways and their charge.
resource "aws_vpc_endpoint" "s3" {
  count = local.new_vpcs

  vpc_id          = aws_vpc.cluster[0].id
  service_name    = "com.amazonaws.${var.account.region}.s3"
  route_table_ids = [for table in concat(aws_route_table.public, values(aws_route_table.private)) : table.id]

  tags = merge(local.owner, { Name = "${var.infra_id}-s3" })
}
