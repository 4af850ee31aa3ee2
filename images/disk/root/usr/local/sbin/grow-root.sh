#!/bin/sh
set -eu
partition=$(findmnt --noheadings --output SOURCE /)
disk=/dev/$(lsblk --noheadings --nodeps --output PKNAME "$partition")

echo ', +' | sfdisk --quiet --no-reread --no-tell-kernel -N "$(cat "/sys/class/block/${partition##*/}/partition")" "$disk"
partx --update "$disk"
resize2fs "$partition"
