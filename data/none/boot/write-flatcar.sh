#!/bin/sh
# Writes Flatcar, whose installer knows a compressed image by its name.
set -eu
image=${TMPDIR:-/tmp}/image.bin.bz2
curl --fail --silent --show-error --speed-time 60 --output "$image" "$HOST_URL/files/image"
flatcar-install -d "$DISK" -f "$image" -i "$CONFIG"
