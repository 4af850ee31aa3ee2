#!/bin/bash
# What Debian's Ignition leaves to the distribution: drivers, a network, and an end to the first boot.
# shellcheck disable=SC2154 # dracut sets the variables

depends() {
	echo ignition systemd-networkd systemd-resolved
}

installkernel() {
	instmods ext4 crc32c_generic qemu_fw_cfg virtio_pci virtio_blk virtio_scsi virtio_net \
		sd_mod ahci ata_piix nvme megaraid_sas mpt3sas smartpqi vmw_pvscsi hv_storvsc \
		e1000 e1000e igb igc ixgbe i40e tg3 bnxt_en mlx5_core r8169 realtek vmxnet3 hv_netvsc
}

install() {
	inst_multiple sync /etc/systemd/network/80-dhcp.network
	# For a machine that boots from the network to write its disk.
	inst_multiple curl dd zstd blockdev wipefs lsblk sha256sum mount umount mkdir sleep udevadm tail
	inst_simple /usr/local/sbin/setfiles /usr/sbin/setfiles
	ln -sf /run/systemd/resolve/resolv.conf "$initdir/etc/resolv.conf"
	inst_simple "$moddir/network.conf" "$systemdsystemunitdir/ignition-fetch.service.d/network.conf"
	inst_simple "$moddir/stored-config.service" "$systemdsystemunitdir/stored-config.service"
	$SYSTEMCTL --quiet --root "$initdir" add-requires ignition-complete.target stored-config.service
	inst_script "$moddir/stored-config.sh" /usr/sbin/stored-config
	inst_simple "$moddir/done.conf" "$systemdsystemunitdir/ignition-files.service.d/done.conf"
}
