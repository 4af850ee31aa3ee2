#!/bin/bash
# The first process of a machine that is a container. It does what an initramfs would, and becomes systemd.
set -euo pipefail

# Only the network's settings are this machine's own.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys

# kubelet will not start until it has seen these values, so it is shown copies.
mkdir /run/sysctl
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	path=${setting%=*}
	echo "${setting#*=}" >"/run/sysctl/${path##*/}"
	mount --bind "/run/sysctl/${path##*/}" "/proc/sys/$path"
done
ln -s /dev/null /dev/kmsg
mount --make-rshared /

# The disk and the connection table are the host's: evicting pods would not free the one, nor may we size the other.
cat >/run/cluster-extra-args.env <<END
KUBELET_EXTRA_ARGS=--eviction-hard=nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0% --image-gc-high-threshold=100
KUBE_PROXY_EXTRA_ARGS=--conntrack-max-per-core=0
END

if [ ! -e /etc/ignition/done ]; then
	for stage in fetch files; do
		# After a failure Ignition prints the whole config, keys and all. Its own lines start with a level.
		IGNITION_CONFIG_FILE=/etc/ignition/config.ign ignition --platform file --stage "$stage" --root / --log-to-stdout 2>&1 |
			sed --unbuffered --quiet --regexp-extended '/^(INFO|WARNING|ERROR|CRITICAL) +:/p'
	done
	rm -f /run/ignition.json
	touch /etc/ignition/done
fi
exec /lib/systemd/systemd
