# A resource cannot leave out one of its provider's default tags, and two security groups must.
provider "aws" {
  alias       = "untagged"
  region      = var.account.region
  max_retries = 9

  endpoints {
    ec2 = lookup(var.account.endpoints, "ec2", null)
    iam = lookup(var.account.endpoints, "iam", null)
    sts = lookup(var.account.endpoints, "sts", null)
  }
}
