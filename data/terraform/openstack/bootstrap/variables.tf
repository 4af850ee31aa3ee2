variable "name" {
  description = "The name of the bootstrap machine, its port and its volume."
  type        = string
}

variable "mark" {
  description = "What destroy finds a resource by. Neutron takes tags only after it has made a resource, so the description repeats them."
  type = object({
    tags        = list(string)
    description = string
  })
}

variable "cluster" {
  description = "The outputs of the cluster module."
  type = object({
    network_id               = string
    subnet_id                = string
    master_security_group_id = string
  })
}

variable "dns_server" {
  description = "The address of the service machine, if there is one."
  type        = string
  default     = null
}

variable "image_id" {
  description = "The image that the machine boots."
  type        = string
}

variable "machine" {
  description = "The machine's settings."
  type = object({
    flavor_id          = string
    address            = string
    zone               = optional(string)
    security_group_ids = optional(list(string), [])
    root_volume = optional(object({
      size = number
      type = optional(string)
      zone = optional(string)
    }))
  })
}

variable "user_data" {
  description = "The Ignition config that leads to bootstrap.ign. It holds a Keystone token."
  type        = string
  sensitive   = true
}
