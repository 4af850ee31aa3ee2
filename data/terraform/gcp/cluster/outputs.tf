output "network" {
  value = local.network
}

output "subnets" {
  value = local.subnets
}

output "network_tags" {
  value = local.tags
}

output "service_accounts" {
  value = local.accounts
}

output "instance_groups" {
  value = merge(
    { for name, group in google_compute_instance_group.cluster : name => group.self_link },
    { for name, group in google_compute_region_instance_group_manager.worker : name => group.instance_group },
  )
}

output "private_zone" {
  value = google_dns_managed_zone.private[var.infra_id].name
}

output "api_address" {
  value = local.address[local.front]
}

output "ingress_address" {
  value = local.address.ingress
}
