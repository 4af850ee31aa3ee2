variable "domain" {
  type = string
}

variable "machine_networks" {
  type = list(string)
}

variable "network" {
  description = "By role, the ranges of the subnets to make, or else the links of the user's subnets, with that of their network."
  type        = object({ ranges = map(string), link = optional(string), subnets = map(string) })
}

variable "public_zone" {
  description = "Null for a cluster that is not published."
  type        = object({ project = string, name = string })
}

variable "ingress" {
  description = "The role whose machines serve ports 80 and 443, and the health check that they must pass."
  type        = object({ role = string, check = string })
}

variable "user_data" {
  description = "Ignition configs by pool."
  type        = map(string)
  sensitive   = true
}

variable "machines" {
  description = "The masters and the workers' templates, by name. A template has no zone, and its name changes with its content. Without an account, a machine runs as that of its role."
  type = map(object({
    pool     = string
    zone     = string
    type     = string
    disk     = object({ image = string, size = number, type = string, key = optional(string), key_account = optional(string) })
    tags     = list(string)
    account  = optional(string)
    spot     = bool
    gpus     = list(object({ type = string, count = number }))
    migrates = bool
  }))
}

variable "instance_groups" {
  description = "By name, the unmanaged groups through which balancers reach the masters and the bootstrap machine."
  type        = map(object({ role = string, zone = string }))
}

variable "groups" {
  description = "The managed groups by name. The installer sets their sizes."
  type        = map(object({ set = string, zones = list(string), template = string }))
}

variable "retired_groups" {
  description = "The links of managed groups that are no longer wanted, and still have workers."
  type        = list(string)
}
