variable "uri" {
  description = "The address of the daemon."
  type        = string
}

variable "infra_id" {
  description = "The mark of all that is made, and the name of the network and the pool."
  type        = string
}

variable "cluster_domain" {
  description = "The DNS domain of the cluster."
  type        = string
}

variable "machine_network" {
  description = "The addresses of the network."
  type        = string
}

variable "bridge" {
  description = "The name of the network's bridge. If it is empty, libvirt picks one."
  type        = string
}

variable "image_file" {
  description = "The operating system's disk, raw or qcow2. It may be empty once the pool has it."
  type        = string
}

variable "machines" {
  description = "The masters, the workers and the gateway, by name."
  type = map(object({
    vcpus         = number
    memory_mib    = number
    disk_gib      = number
    mac           = string
    address       = string
    aliases       = list(string)
    ignition_file = string
    release_file  = optional(string)
  }))
}

variable "uefi" {
  description = "Whether new machines boot by UEFI."
  type        = bool
}

variable "apps_address" {
  description = "The address of *.apps, if the cluster has a gateway."
  type        = string
  default     = null
}
