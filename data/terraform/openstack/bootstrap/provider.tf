terraform {
  required_providers {
    openstack = {
      source = "terraform-provider-openstack/openstack"
    }
  }
}

# The installer signs in, and passes a token and the cloud's address in OS_* variables.
provider "openstack" {
  allow_reauth = false
  max_retries  = 5
}
