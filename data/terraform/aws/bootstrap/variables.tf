variable "name" {
  description = "The name of the machine, and of its role and bucket."
  type        = string
}

variable "published" {
  description = "Whether the machine gets a public address."
  type        = bool
}

variable "cluster" {
  description = "What the cluster module made, and the machine joins."
  type = object({
    vpc_id                  = string
    subnet_id               = string
    master_security_group   = string
    balancer_security_group = string
    config_target_group     = string
  })
}

variable "machine" {
  description = "The instance type, the image and the root volume."
  type = object({
    type   = string
    image  = object({ id = string })
    volume = object({ size = number, kms_key_arn = optional(string) })
  })
}

variable "objects" {
  description = "The paths of the files to put in the bucket, by key."
  type        = map(string)
}

variable "user_data" {
  description = "The Ignition config in base64. It holds presigned URLs of the objects."
  type        = string
  sensitive   = true
}
