# Each domain enters its own lease and DNS records.
resource "libvirt_network" "cluster" {
  name   = var.infra_id
  bridge = var.bridge
  cidr   = var.machine_network
  domain = var.cluster_domain
  apps   = var.apps_address
}
