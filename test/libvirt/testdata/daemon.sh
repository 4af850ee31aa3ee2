#!/bin/sh
# Starts libvirtd inside test/isolate.sh, with its files in the folder $1. The mounts end with that namespace.
set -eu
state=$1

# A /dev without kvm: the test is the same on every host, and leaves the host's device alone.
mkdir /run/dev
mount -t tmpfs -o mode=0755 tmpfs /run/dev
mkdir /run/dev/net /run/dev/pts /run/dev/shm
(cd /dev && cp --archive --parents null zero full random urandom tty net/tun fd stdin stdout stderr /run/dev)
mount -t devpts -o newinstance,ptmxmode=0666 devpts /run/dev/pts
ln -s pts/ptmx /run/dev/ptmx
mount --move /run/dev /dev

for folder in /etc/libvirt /var/lib/libvirt /var/log/libvirt /var/cache/libvirt; do
	mkdir -p "$folder" "$state$folder"
	mount --bind "$state$folder" "$folder"
done

# QEMU runs as the user that Debian's libvirt-daemon-system would add, so that the volumes' permissions count.
{ grep -v '^libvirt-qemu:' /etc/passwd && echo 'libvirt-qemu:x:64055:64055::/nonexistent:/usr/sbin/nologin'; } >/run/passwd
{ grep -v '^libvirt-qemu:' /etc/group && echo 'libvirt-qemu:x:64055:'; } >/run/group
mount --bind /run/passwd /etc/passwd
mount --bind /run/group /etc/group

cat >/etc/libvirt/qemu.conf <<END
namespaces = []
security_driver = "none"
stdio_handler = "file"
remember_owner = 0
END
cat >/etc/libvirt/libvirtd.conf <<END
listen_tls = 0
listen_tcp = 1
listen_addr = "127.0.0.1"
auth_tcp = "none"
auth_unix_rw = "none"
END
# The daemon alone gets a /sys with this namespace's links, and no cgroups to change.
unshare --mount sh -ec 'umount --lazy /sys; mount -t sysfs -o ro sysfs /sys; libvirtd --listen --daemon'
virsh --connect qemu:///system capabilities >/dev/null
