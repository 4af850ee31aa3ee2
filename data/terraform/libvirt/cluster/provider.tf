terraform {
  required_providers {
    # The installer itself is this provider: see pkg/platform/libvirt/internal/provider.
    libvirt = {
      source = "openshift-install/libvirt"
    }
  }
}

provider "libvirt" {
  uri      = var.uri
  infra_id = var.infra_id
}
