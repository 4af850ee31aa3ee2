locals {
  default_tags = var.account.tags
}
