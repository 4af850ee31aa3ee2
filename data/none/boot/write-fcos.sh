#!/bin/sh
# Writes Fedora CoreOS, whose installer makes the disk from the running live system.
set -eu
coreos-installer install --offline --ignition-file "$CONFIG" "$DISK"
