#!/bin/sh
# Builds the root file system of a node in the folder $1: a Debian that Ignition configures on first boot.
# Further arguments go to mmdebstrap.
set -eu
root=$1
shift
here=$(dirname "$0")

mmdebstrap --mode=root --variant=essential \
	--include=systemd,systemd-sysv,dbus,ignition,containerd,runc,iptables,ipset,iproute2,mount,curl,ca-certificates,openssh-server,sudo,less,e2fsprogs \
	--dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	"$@" bookworm "$root"

# Each machine makes its own identity. Without a machine ID, systemd also applies Ignition's presets.
rm -f "$root/etc/machine-id" "$root/var/lib/dbus/machine-id" "$root/etc/hostname" "$root/etc/resolv.conf" "$root"/etc/ssh/ssh_host_*
install -m 0755 "$here/boot-container.sh" "$root/usr/local/sbin/boot-container"

# Debian's Ignition always relabels for SELinux, which this image does not have.
ln -s /usr/lib/dracut/modules.d/30ignition/ignition "$root/usr/local/sbin/ignition"
mkdir -p "$root/etc/selinux"
printf 'SELINUX=disabled\nSELINUXTYPE=default\n' >"$root/etc/selinux/config"
printf '#!/bin/sh\ncat >/dev/null\n' | install -m 0755 /dev/stdin "$root/usr/local/sbin/setfiles"

# Nothing runs but what Ignition enables, and SSH when someone connects.
rm -rf "$root"/etc/systemd/system/*.wants "$root/etc/systemd/system/sshd.service" "$root"/lib/systemd/system-preset/*
printf 'enable ssh.socket\ndisable *\n' >"$root/lib/systemd/system-preset/99-node.preset"
ln -s /dev/null "$root/etc/systemd/system/systemd-firstboot.service"

# In a container, these would change the host's kernel or take its consoles.
for unit in systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service systemd-pstore.service \
	systemd-logind.service getty-static.service console-getty.service proc-sys-fs-binfmt_misc.automount \
	dev-hugepages.mount sys-fs-fuse-connections.mount sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount; do
	mkdir -p "$root/etc/systemd/system/$unit.d"
	printf '[Unit]\nConditionVirtualization=!container\n' >"$root/etc/systemd/system/$unit.d/container.conf"
done

# The user is called core, as on Flatcar and Fedora CoreOS.
chroot "$root" useradd --create-home --shell /bin/bash --password '*' --groups systemd-journal core
echo 'core ALL=(ALL) NOPASSWD: ALL' | install -m 0440 /dev/stdin "$root/etc/sudoers.d/core"
echo 'AuthorizedKeysFile .ssh/authorized_keys .ssh/authorized_keys.d/ignition' >"$root/etc/ssh/sshd_config.d/ignition.conf"
mkdir -p "$root/etc/systemd/system/ssh.service.d"
printf '[Service]\nExecStartPre=\nExecStartPre=/usr/bin/ssh-keygen -A\n' >"$root/etc/systemd/system/ssh.service.d/keys.conf"
