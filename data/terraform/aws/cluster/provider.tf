terraform {
  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

variable "account" {
  description = "Where resources are made, and the tags that they all carry. Endpoints are URLs by service name."
  type = object({
    region    = string
    endpoints = map(string)
    tags      = map(string)
  })
}

locals {
  # Each resource names this tag itself. None could leave out a default tag, and two security groups must.
  owner = tomap({ "kubernetes.io/cluster/${var.infra_id}" = "owned" })
}

provider "aws" {
  region = var.account.region
  # A lack of capacity is retried too. With the default of 25, that takes most of an hour.
  max_retries = 9
  # An endpoint of the user's own seldom has a DNS name for each bucket.
  s3_use_path_style = contains(keys(var.account.endpoints), "s3")

  default_tags {
    tags = { for key, value in var.account.tags : key => value if !contains(keys(local.owner), key) }
  }

  endpoints {
    autoscaling = lookup(var.account.endpoints, "autoscaling", null)
    ec2         = lookup(var.account.endpoints, "ec2", null)
    elbv2       = lookup(var.account.endpoints, "elasticloadbalancing", null)
    iam         = lookup(var.account.endpoints, "iam", null)
    route53     = lookup(var.account.endpoints, "route53", null)
    s3          = lookup(var.account.endpoints, "s3", null)
    s3control   = lookup(var.account.endpoints, "s3-control", null)
    sts         = lookup(var.account.endpoints, "sts", null)
  }
}
