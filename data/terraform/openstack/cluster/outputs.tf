output "api_floating_ip" {
  description = "The address of api and *.apps outside the cluster, unless the user brings the balancer."
  value       = one(openstack_networking_floatingip_associate_v2.api[*].floating_ip)
}

output "network_id" {
  description = "The cluster's network."
  value       = openstack_networking_network_v2.cluster.id
}

output "subnet_id" {
  description = "The machines' subnet."
  value       = openstack_networking_subnet_v2.machines.id
}

output "master_security_group_id" {
  description = "The masters' security group."
  value       = openstack_networking_secgroup_v2.role["master"].id
}

output "worker_security_group_id" {
  description = "The workers' security group."
  value       = openstack_networking_secgroup_v2.role["worker"].id
}
