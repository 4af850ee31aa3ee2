variable "uri" {
  description = "The address of the daemon."
  type        = string
}

variable "infra_id" {
  description = "The mark of all that is made, and the name of the network and the pool."
  type        = string
}

variable "name" {
  description = "The name of the bootstrap machine."
  type        = string
}

variable "machine" {
  description = "Its size, its place in the network and its config."
  type = object({
    vcpus         = number
    memory_mib    = number
    disk_gib      = number
    mac           = string
    address       = string
    aliases       = list(string)
    ignition_file = string
  })
}

variable "release_file" {
  description = "The release as a tar archive, which the machine gets as a disk."
  type        = string
}

variable "uefi" {
  description = "Whether new machines boot by UEFI."
  type        = bool
}
