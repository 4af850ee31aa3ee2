terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "text" { type = string }
variable "command" { type = string }
variable "networks" { type = number }

provider "openstack" {}

resource "terraform_data" "first" {
  input = var.text
}

resource "terraform_data" "second" {
  input = terraform_data.first.output

  provisioner "local-exec" {
    command = var.command
  }
}

resource "openstack_networking_network_v2" "main" {
  count = var.networks
  name  = terraform_data.second.output
}

output "text" {
  value = terraform_data.second.output
}
