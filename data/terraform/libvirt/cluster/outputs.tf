output "addresses" {
  description = "The address of each machine, by name."
  value       = { for name, machine in libvirt_domain.machine : name => machine.address }
}
