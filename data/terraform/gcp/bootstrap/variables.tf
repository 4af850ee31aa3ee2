variable "name" {
  type = string
}

variable "published" {
  description = "Whether the machine gets a public address."
  type        = bool
}

variable "network" {
  type = string
}

variable "subnet" {
  type = string
}

variable "machine" {
  type = object({
    zone = string
    type = string
    disk = object({ image = string, size = number, type = string, key = optional(string), key_account = optional(string) })
    tags = list(string)
  })
}

variable "user_data" {
  description = "It has a token for the bucket. It is empty if the machine exists."
  type        = string
  sensitive   = true
}
