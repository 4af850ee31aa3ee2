# The network, the pool and the image are the cluster module's.
resource "libvirt_volume" "bootstrap_disk" {
  name     = "${var.name}.qcow2"
  pool     = var.infra_id
  base     = "os.img"
  size_gib = var.machine.disk_gib
}

resource "libvirt_volume" "bootstrap_ignition" {
  name   = "${var.name}.ign"
  pool   = var.infra_id
  source = var.machine.ignition_file
}

resource "libvirt_volume" "release" {
  name   = "${var.name}.release.tar"
  pool   = var.infra_id
  source = var.release_file
}

resource "libvirt_domain" "bootstrap" {
  name       = var.name
  bootstrap  = true
  running    = true
  uefi       = var.uefi
  vcpus      = var.machine.vcpus
  memory_mib = var.machine.memory_mib

  pool     = var.infra_id
  disk     = libvirt_volume.bootstrap_disk.name
  ignition = libvirt_volume.bootstrap_ignition.name
  release  = libvirt_volume.release.name

  network = var.infra_id
  mac     = var.machine.mac
  address = var.machine.address
  aliases = var.machine.aliases
}
