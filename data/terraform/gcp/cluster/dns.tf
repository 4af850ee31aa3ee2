locals {
  # From <role>.balancers a machine's agent learns the addresses whose packets it must take for its own.
  balanced = transpose({ for key in distinct([for listener in local.listeners : listener.address]) :
    key => distinct(flatten([for listener in local.listeners : listener.roles if listener.address == key]))
  })

  private_records = { for name, keys in merge(
    { "api" = ["api-int"], "api-int" = ["api-int"], "*.apps" = ["ingress"] },
    { for role, keys in local.balanced : "${role}.balancers" => keys },
  ) : "${name}.${var.domain}." => keys }
  public_records = { for name, key in { "api" = "api", "*.apps" = "ingress" } : "${name}.${var.domain}." => key if local.published }
}

resource "google_dns_managed_zone" "private" {
  for_each = toset([var.infra_id])

  project     = var.place.host_project
  name        = each.key
  description = var.mark
  labels      = var.labels
  dns_name    = "${var.domain}."
  visibility  = "private"

  private_visibility_config {
    networks {
      network_url = local.network
    }
  }

  depends_on = [google_compute_address.cluster]
}

resource "google_dns_record_set" "private" {
  for_each = local.private_records

  project      = var.place.host_project
  managed_zone = google_dns_managed_zone.private[var.infra_id].name
  name         = each.key
  type         = "A"
  ttl          = 30
  rrdatas      = [for key in each.value : local.address[key]]
}

resource "google_dns_record_set" "public" {
  for_each = local.public_records

  project      = var.public_zone.project
  managed_zone = var.public_zone.name
  name         = each.key
  type         = "A"
  ttl          = 60
  rrdatas      = [local.address[each.value]]

  # A destroy without metadata.json learns the domain from the private zone.
  depends_on = [google_dns_managed_zone.private]
}
