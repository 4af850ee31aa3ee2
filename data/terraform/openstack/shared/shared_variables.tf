variable "mark" {
  description = "What destroy finds a resource by. Neutron takes tags only after it has made a resource, so the description repeats them."
  type = object({
    tags        = list(string)
    description = string
  })
}
