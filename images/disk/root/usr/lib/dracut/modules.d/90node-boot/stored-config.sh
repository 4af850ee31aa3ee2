#!/bin/sh
set -eu
mkdir -p /run/stored-config /usr/lib/ignition
mount -o ro /dev/disk/by-label/root /run/stored-config
if [ -e /run/stored-config/boot/ignition/config.ign ]; then
	cp /run/stored-config/boot/ignition/config.ign /usr/lib/ignition/user.ign
fi
umount /run/stored-config
