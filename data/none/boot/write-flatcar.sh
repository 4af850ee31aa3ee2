#!/bin/sh
# Writes Flatcar, whose installer knows a compressed image by its name.
set -eu
image=${TMPDIR:-/tmp}/image.bin.bz2
curl --fail --silent --show-error --speed-time 60 --output "$image" "$HOST_URL/files/image"
# It finds partitions by adding to the disk's name, which fails for a link. Under UEFI, -u adds a boot entry.
set -- -d "$(readlink -f "$DISK")" -f "$image" -i "$CONFIG"
[ -e "${FIRMWARE:-/sys/firmware}/efi" ] || exec flatcar-install "$@"
order=$(efibootmgr | sed -n 's/^BootOrder: //p')
flatcar-install -u "$@"
# The new entry goes last, so that the network stays first.
[ -z "$order" ] || efibootmgr --quiet --bootorder "$order,$(efibootmgr | sed -n 's/^BootOrder: \([^,]*\).*/\1/p')"
