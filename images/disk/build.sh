#!/bin/sh
# Builds the node image as a disk that a BIOS boots. The folder $1 gets disk.raw, disk.raw.zst, vmlinuz and initramfs.img.
# $2 is the kernel's command line.
set -eu
out=$1 arguments=$2
here=$(dirname "$0")
root=$PWD/tree

# INITRD=No keeps the kernel's package from making an initramfs before our modules are there.
INITRD=No sh "$here/../node/build.sh" "$root" \
	--include=linux-image-amd64,dracut,dracut-network,zstd,grub-pc-bin,udev,kmod,e2fsprogs,fdisk,gdisk \
	--include=systemd-resolved,systemd-timesyncd,libpam-systemd \
	--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright'
version=$(ls "$root/lib/modules")

find "$here/root" -name '*.sh' -exec chmod 0755 {} +
cp -R "$here/root/." "$root"
echo "set arguments='$arguments'" >"$root/boot/grub/arguments.cfg"
echo '# While this file exists, Ignition runs at boot.' >"$root/boot/ignition.firstboot"
ln -s /run/systemd/resolve/resolv.conf "$root/etc/resolv.conf"
# Or the first boot would rebuild caches that are up to date.
touch "$root/etc/.updated" "$root/var/.updated"

# A node has no screen, sound or radio.
(cd "$root/lib/modules/$version/kernel" &&
	rm -rf sound drivers/gpu drivers/media drivers/iio drivers/comedi drivers/staging drivers/bluetooth drivers/net/wireless \
		net/bluetooth net/mac80211 net/wireless)
chroot "$root" depmod "$version"

echo 'I: making the initramfs...'
mount -t proc proc "$root/proc"
modules=$(find "$here/root/usr/lib/dracut/modules.d" -mindepth 1 -maxdepth 1 -printf '%f\n' | cut -c 3- | xargs)
chroot "$root" env TMPDIR=/tmp dracut --quiet --no-hostonly --no-early-microcode --nostrip --compress 'zstd -3' \
	--modules "systemd systemd-initrd dracut-systemd base rootfs-block udev-rules fs-lib $modules" \
	/boot/initramfs.img "$version"
umount "$root/proc"
mv "$root/boot/vmlinuz-$version" "$root/boot/vmlinuz"
rm -f "$root"/vmlinuz* "$root"/initrd.img*
mkdir "$out"
install -m 0644 "$root/boot/vmlinuz" "$root/boot/initramfs.img" "$out"

echo 'I: making the disk...'
# The spare room is for what Ignition writes, before the partition has grown.
mebibytes=$(($(du --summarize --block-size=1M "$root" | cut -f 1) + 512))
truncate --size "$((mebibytes + 1))M" "$out/disk.raw"

# The image's own tools do the rest: those of a newer host make file systems that its GRUB cannot read.
mount --bind "$root" "$root/mnt"
mount --bind "$out" "$root/srv"
chroot "$root" sh -eus "$mebibytes" <<'END'
echo 'start=2048, type=linux, bootable' | sfdisk --quiet --no-tell-kernel /srv/disk.raw
mke2fs -q -t ext4 -L root -E offset=1048576 -d /mnt /srv/disk.raw "$1M"
# GRUB's first stage goes before the partition table, and its second in the gap behind it.
dd if=/usr/lib/grub/i386-pc/boot.img of=/srv/disk.raw bs=440 count=1 conv=notrunc status=none
grub-mkimage --format i386-pc --prefix '(,msdos1)/boot/grub' --output /tmp/core.img biosdisk part_msdos ext2 normal configfile linux test boot
dd if=/tmp/core.img of=/srv/disk.raw bs=512 seek=1 conv=notrunc status=none
zstd --quiet --threads=0 /srv/disk.raw
END
