variable "infra_id" {
  description = "The start of every resource's name."
  type        = string
}

variable "mark" {
  description = "What destroy finds a resource by. Neutron takes tags only after it has made a resource, so the description repeats them."
  type = object({
    tags        = list(string)
    description = string
  })
}

variable "network" {
  description = "The machine network. Neutron hands out the addresses from first_free to last_free; those below are placed by the installer."
  type = object({
    cidr       = string
    router     = string
    service    = optional(string)
    first_free = string
    last_free  = string
  })
}

variable "service_ports" {
  description = "Whether nodes take traffic for Services of type LoadBalancer, which may have any port."
  type        = bool
}

variable "external_network" {
  description = "The network that provides floating IPs."
  type = object({
    id   = string
    name = string
  })
}

variable "external_dns" {
  description = "The DNS servers of the service machine. Without any, it uses the cloud's own."
  type        = list(string)
  default     = []
}

variable "api_floating_ip" {
  description = "The user's floating IP for the API. Without it, one is allocated."
  type        = string
  default     = null
}

variable "ssh" {
  description = "Whether the service machine takes SSH from outside, as the way to the other machines."
  type        = bool
}

variable "trunks" {
  description = "Whether Neutron has trunks."
  type        = bool
}

variable "server_group" {
  description = "The name of the masters' server group. It holds the mark, as a server group has no tags."
  type        = string
}

variable "image_id" {
  description = "The image that new machines boot."
  type        = string
}

variable "machines" {
  description = "The service machine, and the nodes that are yet to be made, by name. The role is service, master or worker."
  type = map(object({
    role               = string
    flavor_id          = string
    address            = optional(string)
    zone               = optional(string)
    security_group_ids = optional(list(string), [])
    tags               = optional(list(string), [])
    has_server         = optional(bool, false)
    root_volume = optional(object({
      size = number
      type = optional(string)
      zone = optional(string)
    }))
  }))
}

variable "user_data" {
  description = "The Ignition config of each new machine, by name."
  type        = map(string)
  sensitive   = true
}

variable "unrecorded" {
  description = "The IDs of resources that exist and that the state lacks."
  type = object({
    network          = optional(string)
    subnet           = optional(string)
    router           = optional(string)
    router_interface = optional(string)
    server_group     = optional(string)
    floating_ip      = optional(string)
    security_groups  = optional(map(string), {})
    rules            = optional(map(string), {})
    ports            = optional(map(string), {})
  })
}
