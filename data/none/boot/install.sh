#!/bin/sh
# Runs from memory on a machine that has booted from the network, and puts its system on its disk.
set -eu
here=${0%/*}
# shellcheck source=/dev/null
. "$here/settings"
export HOST_URL DISK CONFIG="$here/config.ign"

write() {
	# A controller may take its time to find its disks.
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		[ -e "$DISK" ] || udevadm settle || true
		[ -e "$DISK" ] || sleep 3
	done
	case $(lsblk --nodeps --noheadings --output TYPE "$DISK") in
	disk | mpath) sh "$here/write-disk.sh" ;;
	*)
		echo "$DISK is no whole disk; this machine has:"
		lsblk --nodeps --noheadings --paths --output NAME,SIZE,MODEL
		return 1
		;;
	esac
}

# The server refuses a machine that it has seen installed, before the disk is touched.
sh "$here/report.sh" installing
echo "Installing to $DISK"
if write >"$here/log" 2>&1; then
	sh "$here/report.sh" written
else
	reason=$(tail -n 10 "$here/log")
	echo "$reason"
	sh "$here/report.sh" failed "$reason"
	exit 1
fi
