#!/bin/sh
# The first process. /usr is read-only even to Ignition.
set -eu
mount --bind /usr /usr
mount -o remount,bind,ro /usr
exec /usr/lib/likeness/initramfs
