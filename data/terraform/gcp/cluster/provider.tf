terraform {
  required_providers {
    google = {
      source = "hashicorp/google"
    }
  }
}

variable "place" {
  description = "Where resources are made. The host project has the network, and is the project itself without a shared VPC."
  type        = object({ project = string, host_project = string, region = string })
}

variable "infra_id" {
  type = string
}

variable "mark" {
  description = "The description by which a destroy knows the cluster's resources."
  type        = string
}

variable "labels" {
  type = map(string)
}

variable "existing" {
  description = "All that has the cluster's mark. What the state lacks of it is imported."
  type        = list(object({ kind = string, name = string, id = string }))
}

provider "google" {
  project = var.place.project
  region  = var.place.region

  add_terraform_attribution_label = false
  # Most operations end well within the default of 10 seconds.
  poll_interval = "2s"
}
