#!/bin/sh
# enter.sh LOWER UPPER JOB runs a job of services.sh in an overlay, which is mounted in the current folder.
set -eu

mkdir -p "$2" overlay/work overlay/root
mount -t overlay -o "lowerdir=$1,upperdir=$2,workdir=overlay/work,volatile" overlay overlay/root
mount --rbind /dev overlay/root/dev
exec unshare --uts --pid --fork --kill-child --mount-proc --root overlay/root \
	env -i HOME=/root PATH=/usr/sbin:/usr/bin bash /srv/openstack/services.sh "$3"
