output "vpc_id" {
  description = "The VPC."
  value       = local.vpc_id
}

output "private_subnet_ids" {
  description = "The private subnets, by zone."
  value       = local.private_subnets
}

output "public_subnet_ids" {
  description = "The public subnets, by zone."
  value       = local.public_subnets
}

output "security_group_ids" {
  description = "The security groups: node, master, worker, and the balancers' int and ext."
  value       = { for name, group in aws_security_group.cluster : name => group.id }
}

output "target_group_arns" {
  description = "The target groups: aint and aext for the API, conf for the config server, node for the node API, http and tls for applications."
  value       = { for name, group in aws_lb_target_group.cluster : name => group.arn }
}

output "autoscaling_group_names" {
  description = "The groups of workers."
  value       = [for group in aws_autoscaling_group.worker : group.name]
}

output "role_names" {
  description = "The IAM roles of master and worker."
  value       = { for name, role in aws_iam_role.node : name => role.name }
}

output "private_zone_id" {
  description = "The private hosted zone."
  value       = aws_route53_zone.private.zone_id
}

output "api_host" {
  description = "The name of the balancer through which users reach the API."
  value       = aws_lb.cluster[local.front].dns_name
}
