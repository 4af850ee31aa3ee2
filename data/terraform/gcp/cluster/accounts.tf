locals {
  # An ID has at most 30 characters.
  account_ids = { "${var.infra_id}-m" = "master", "${var.infra_id}-w" = "worker" }
  accounts    = { for id, role in local.account_ids : role => google_service_account.cluster[id].email }
}

# They have no roles: nothing in the cluster calls Google's APIs.
resource "google_service_account" "cluster" {
  for_each = local.account_ids

  account_id   = each.key
  description  = var.mark
  display_name = "${var.infra_id} ${each.value}s"
}
