#!/bin/sh
# Takes away the address and the DNS server that the rig lent to Ignition. The system gets its own, and its name, by DHCP.
set -eu
ip address flush dev eth0
ip link set eth0 down
cp --no-dereference --remove-destination /usr/lib/likeness/resolv.conf /etc/resolv.conf
echo '127.0.0.1 localhost' >/etc/hosts
exec /lib/systemd/systemd
