#!/bin/sh
# Writes our node image.
set -eu
wipefs --all --force --quiet "$DISK"
# A firmware must not start what is half written.
trap 'wipefs --all --force --quiet "$DISK"' EXIT

# zstd fails on a stream that is cut short or damaged.
curl --fail --silent --show-error --speed-time 60 "$HOST_URL/files/image" | zstd --decompress --stdout >"$DISK"
sync "$DISK"
# udev may be reading the table too, and holds the disk meanwhile.
udevadm settle
blockdev --rereadpt "$DISK" || { sleep 2 && blockdev --rereadpt "$DISK"; }
udevadm settle

mkdir -p /run/root
mount -t ext4 "$(lsblk --list --noheadings --paths --output NAME "$DISK" | tail -n 1)" /run/root
mkdir -p /run/root/boot/ignition
cp "$CONFIG" /run/root/boot/ignition/config.ign
umount /run/root
trap - EXIT
