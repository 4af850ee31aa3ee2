terraform {
  required_providers {
    google = {
      source = "hashicorp/google"
    }
  }
}

provider "google" {
  project = var.place.project
  region  = var.place.region

  add_terraform_attribution_label = false
  # Most operations end well within the default of 10 seconds.
  poll_interval = "2s"
}
