resource "libvirt_volume" "disk" {
  for_each = var.machines

  name     = "${each.key}.qcow2"
  pool     = libvirt_pool.cluster.name
  base     = libvirt_volume.image.name
  size_gib = each.value.disk_gib
}

resource "libvirt_volume" "ignition" {
  for_each = var.machines

  name   = "${each.key}.ign"
  pool   = libvirt_pool.cluster.name
  source = each.value.ignition_file
}

resource "libvirt_volume" "release" {
  for_each = { for name, machine in var.machines : name => machine.release_file if machine.release_file != null }

  name   = "${each.key}.release.tar"
  pool   = libvirt_pool.cluster.name
  source = each.value
}

resource "libvirt_domain" "machine" {
  for_each = var.machines

  name       = each.key
  bootstrap  = false
  running    = true
  uefi       = var.uefi
  vcpus      = each.value.vcpus
  memory_mib = each.value.memory_mib

  pool     = libvirt_pool.cluster.name
  disk     = libvirt_volume.disk[each.key].name
  ignition = libvirt_volume.ignition[each.key].name
  release  = each.value.release_file == null ? null : libvirt_volume.release[each.key].name

  network = libvirt_network.cluster.name
  mac     = each.value.mac
  address = each.value.address
  aliases = each.value.aliases
}
