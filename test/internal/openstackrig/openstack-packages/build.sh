#!/bin/sh
# Builds a Debian with OpenStack's packages in the folder $1.
set -eu
root=$1

# The services' own packages would set up databases and daemons as they install. Only their launchers are wanted.
# shellcheck disable=SC2016 # the hook's own shell expands these
mmdebstrap --mode=root --variant=apt --dpkgopt=force-unsafe-io \
	--include=python3-keystone,python3-glance,python3-neutron,python3-nova,python3-placement,python3-cinder,python3-pymysql \
	--include=mariadb-server,rabbitmq-server,iproute2,procps,netbase \
	--customize-hook='chroot "$1" sh -ec "
		cd /tmp
		apt-get download nova-common nova-api nova-conductor nova-scheduler nova-compute neutron-common glance-common glance-api \
			cinder-common cinder-api cinder-scheduler cinder-volume
		for package in *.deb; do dpkg --extract \$package unpacked; done
		cp -a unpacked/usr/bin unpacked/usr/share /usr"' \
	bookworm "$root"
