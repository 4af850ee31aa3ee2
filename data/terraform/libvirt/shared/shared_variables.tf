variable "uri" {
  description = "The address of the daemon."
  type        = string
}

variable "infra_id" {
  description = "The mark of all that is made, and the name of the network and the pool."
  type        = string
}

variable "uefi" {
  description = "Whether new machines boot by UEFI."
  type        = bool
}
