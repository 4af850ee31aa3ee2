variable "infra_id" {
  description = "The cluster's infra ID, which is part of every name."
  type        = string
}

variable "domain" {
  description = "The cluster's subdomain: <name>.<baseDomain>."
  type        = string
}

variable "public_zone_id" {
  description = "The public hosted zone of the base domain. Empty for a cluster that is not published."
  type        = string
}

variable "machine_networks" {
  description = "The ranges in which the machines' addresses lie."
  type        = list(string)
}

variable "zones" {
  description = "The availability zones that have, or have had, machines."
  type        = set(string)
}

variable "new_vpc" {
  description = "The ranges of the VPC to make, and of its subnets by zone. Null with existing_vpc."
  type = object({
    cidr    = string
    private = map(string)
    public  = map(string)
  })
}

variable "existing_vpc" {
  description = "The user's VPC, and the IDs of its subnets by zone. Null with new_vpc."
  type = object({
    id      = string
    private = map(string)
    public  = map(string)
  })
}

variable "launch" {
  description = "False for an install's first apply, which makes all but the masters and the groups."
  type        = bool
}

variable "masters" {
  description = "The masters."
  type = list(object({
    name              = string
    zone              = string
    type              = string
    image             = object({ id = string, root_device = string })
    volume            = object({ size = number, type = string, iops = optional(number), kms_key_arn = optional(string) })
    security_groups   = optional(list(string), [])
    target_group_arns = optional(list(string), [])
  }))
}

variable "groups" {
  description = "The autoscaling groups of workers."
  type = list(object({
    name              = string
    pool              = string
    replicas          = number
    zones             = list(string)
    spot              = bool
    max_price         = optional(string)
    type              = string
    image             = object({ id = string, root_device = string })
    volume            = object({ size = number, type = string, iops = optional(number), kms_key_arn = optional(string) })
    security_groups   = optional(list(string), [])
    target_group_arns = optional(list(string), [])
  }))
}

variable "addon_policies" {
  description = "The policy documents that the masters' role gets, by the folder of the add-on that needs each."
  type        = map(string)
}

variable "user_data" {
  description = "Each pool's Ignition config in base64. It holds the pool's token."
  type        = map(string)
  sensitive   = true
}

variable "health_check" {
  description = "The timing of the balancers' health checks in seconds, and how many in a row change a target's health."
  type        = object({ interval = number, timeout = number, threshold = number })
}

variable "imports" {
  description = "Resources that exist and that the state lacks: the resource block, the key in it, and the ID."
  type        = list(object({ resource = string, key = string, id = string }))
}

locals {
  published = var.public_zone_id != ""
}
