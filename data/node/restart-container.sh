#!/bin/sh
# A container that reboots would only stop. systemd's last step is to become systemd-shutdown, so this takes that place.
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/opt/cluster/bin
shutdown=/lib/systemd/systemd-shutdown
# systemd unmounts the pods' folders at its end, but nothing beneath this one.
kept=/run/initramfs

if [ "$1" = install ]; then
	set -e
	[ -e $shutdown.real ] || mv $shutdown $shutdown.real
	ln -sf "$0" $shutdown
	# Or `reboot` would wait 50 seconds for logind, which does not run in a container.
	rm -f /usr/share/dbus-1/system-services/org.freedesktop.login1.service
	for folder in containerd kubelet; do
		mountpoint --quiet $kept/$folder || mount --mkdir --bind --make-private /var/lib/$folder $kept/$folder
	done
	exit
fi
[ "$1 $$" = 'reboot 1' ] || exec $shutdown.real "$@"

# Clear what a reboot would, but for what the container got at its own start.
kill -KILL -1
findmnt --list --noheadings --output TARGET | grep -E '^/(run/|tmp|var/lib/(kubelet|containerd))' | grep -v "^$kept/" |
	sort -r | xargs -r -d '\n' umount --lazy
find /run -mindepth 1 -maxdepth 1 ! -path $kept ! -path /run/sysctl ! -path /run/cluster-extra-args.env -exec rm -rf {} +
mount -t tmpfs -o nosuid,nodev,mode=1777 tmpfs /tmp
for folder in containerd kubelet; do
	mount --bind --make-shared $kept/$folder /var/lib/$folder
done
for folder in $(findmnt --list --noheadings --output TARGET | sed -n "s|^$kept/host/|/|p"); do
	mountpoint --quiet "$folder" || mount --bind "$kept/host$folder" "$folder"
done
for link in /sys/class/net/*; do
	case ${link##*/} in
	lo | eth0) ;;
	*) ip link delete "${link##*/}" 2>/dev/null ;;
	esac
done
iptables-save | grep -E '^(\*|COMMIT)' | iptables-restore
! command -v ipset || ipset destroy
exec env -i "PATH=$PATH" container=other /lib/systemd/systemd
