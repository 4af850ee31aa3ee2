locals {
  # Each resource names this tag itself. None could leave out a default tag, and two security groups must.
  owner = tomap({ "kubernetes.io/cluster/${var.infra_id}" = "owned" })

  default_tags = { for key, value in var.account.tags : key => value if !contains(keys(local.owner), key) }
}
