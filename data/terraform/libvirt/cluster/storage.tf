resource "libvirt_pool" "cluster" {
  name = var.infra_id
}

resource "libvirt_volume" "image" {
  name   = "os.img"
  pool   = libvirt_pool.cluster.name
  source = var.image_file

  lifecycle {
    ignore_changes = [source]
  }
}
