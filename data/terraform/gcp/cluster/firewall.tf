locals {
  # Every machine has "node" and the tag of its role. The bootstrap machine has the masters' too.
  tags = { for role in ["node", "master", "worker"] : role => "${var.infra_id}-${role}" }

  # The first two check the backends of internal balancers, and the first and the last two those of external ones.
  health_checkers = ["35.191.0.0/16", "130.211.0.0/22", "209.85.152.0/22", "209.85.204.0/22"]
  # From here `gcloud compute start-iap-tunnel` arrives.
  iap_range = "35.235.240.0/20"

  # A project may have few rules, so some admit a port on which only masters listen. A balancer keeps
  # its client's address; without a public one, "anywhere" is whatever the user has routed to the network.
  rules = { for name, rule in {
    nodes = { to = "node", tags = ["node"], ranges = [], allow = {
      icmp = []
      # Host services with the agents' health, kubelet, metrics, configs for joiners, and NodePorts.
      tcp = ["9000-9999", "10250", "10257", "10259", "22623", "30000-32767"]
      udp = ["4789", "9000-9999", "30000-32767"]
    } }
    masters = { to = "node", tags = ["master"], ranges = [], allow = { tcp = ["2379-2380", "10256", "19531"] } }
    health  = { to = "node", tags = [], ranges = local.health_checkers, allow = { tcp = ["80", "6443", "19531", "22623"] } }
    api     = { to = "master", tags = [], ranges = ["0.0.0.0/0"], allow = { tcp = ["6443", "19531"] } }
    ingress = { to = "node", tags = [], ranges = ["0.0.0.0/0"], allow = { tcp = ["80", "443"] } }
    ssh     = { to = "node", tags = [], ranges = concat(var.machine_networks, [local.iap_range]), allow = { tcp = ["22"] } }
  } : "${var.infra_id}-${name}" => rule }
}

resource "google_compute_firewall" "cluster" {
  for_each = local.rules

  project       = var.place.host_project
  name          = each.key
  description   = var.mark
  network       = local.network
  target_tags   = [local.tags[each.value.to]]
  source_tags   = [for role in each.value.tags : local.tags[role]]
  source_ranges = each.value.ranges

  dynamic "allow" {
    for_each = each.value.allow
    content {
      protocol = allow.key
      ports    = allow.value
    }
  }

  # A destroy without metadata.json learns the host project from the internal address.
  depends_on = [google_compute_address.cluster]
}
