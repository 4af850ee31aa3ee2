#!/bin/sh
# Builds the node image as a disk that boots by BIOS and by UEFI. The folder $1 gets disk.raw, disk.raw.zst, vmlinuz and initramfs.img.
# $2 is the kernel's command line.
set -eu
out=$1 arguments=$2
here=$(dirname "$0")
root=$PWD/tree

# INITRD=No keeps the kernel's package from making an initramfs before our modules are there.
INITRD=No sh "$here/../node/build.sh" "$root" \
	--include=linux-image-amd64,dracut,dracut-network,zstd,grub-pc-bin,grub-efi-amd64-bin,dosfstools,mtools,udev,kmod,e2fsprogs,fdisk,gdisk \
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
truncate --size "$((mebibytes + 38))M" "$out/disk.raw"

# The image's own tools do the rest: those of a newer host make file systems that its GRUB cannot read.
mount --bind "$root" "$root/mnt"
mount --bind "$out" "$root/srv"
chroot "$root" sh -eus "$mebibytes" <<'END'
sfdisk --quiet --no-tell-kernel /srv/disk.raw <<TABLE
label: gpt
first-lba: 34
start=34, size=2014, type=21686148-6449-6E6F-744E-656564454649, name=bios
start=1MiB, size=36MiB, type=uefi, name=efi
start=37MiB, size=$1MiB, type=linux, name=root
TABLE
mke2fs -q -t ext4 -L root -E offset=$((37 * 1048576)) -d /mnt /srv/disk.raw "$1M"
grub() { grub-mkimage --prefix '(,gpt3)/boot/grub' "$@" part_gpt ext2 normal configfile linux test boot; }
put() { dd of=/srv/disk.raw conv=notrunc status=none "$@"; }

# A BIOS runs GRUB's first stage from sector 0. That has the second's sector at byte 92, and the second has its next at byte 500.
grub --format i386-pc --output /tmp/core.img biosdisk
put if=/usr/lib/grub/i386-pc/boot.img bs=440 count=1
put if=/tmp/core.img bs=512 seek=34
printf '\042' | put bs=1 seek=92
printf '\043' | put bs=1 seek=$((34 * 512 + 500))

# UEFI runs this file from a disk for which it has no boot entry.
grub --format x86_64-efi --output /tmp/BOOTX64.EFI efi_gop
mkfs.fat -C -F 32 -s 1 -n EFI /tmp/efi.img $((36 * 1024)) >/dev/null
mmd -i /tmp/efi.img ::EFI ::EFI/BOOT
mcopy -i /tmp/efi.img /tmp/BOOTX64.EFI ::EFI/BOOT
put if=/tmp/efi.img bs=1M seek=1
zstd --quiet --threads=0 /srv/disk.raw
END
