// Package diskimage gives the node image as a bootable disk.
package diskimage

// KernelArgs is the command line of every boot. The last console is the one that shows the boot's progress.
// On a busy host, a guest's kernel can miss the timer ticks that it checks for, and would panic.
const KernelArgs = "root=LABEL=root rw no_timer_check panic=10 console=tty0 console=ttyS0,115200 quiet"

// Files are the paths of the image's parts in the cache.
type Files struct {
	// Disk is raw, and boots by BIOS and by UEFI. On its first boot Ignition takes the
	// config in its file /boot/ignition/config.ign, or else that of QEMU's fw_cfg.
	Disk string
	// Compressed is Disk in zstd.
	Compressed string
	// Kernel and Initramfs are copies of those on the disk.
	Kernel, Initramfs string
}
