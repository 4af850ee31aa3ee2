#!/bin/sh
# Runs a command as root on a host of its own: no uplink, no DNS, and its own processes, mounts and cluster folders.
# All that it starts ends with it.
set -eu

# The machines of a test that was killed end with the namespace, but their empty cgroups stay.
clean_up() {
	find "$scratch/clusters" -mindepth 3 -maxdepth 3 -path '*/runc/*' -printf '%f\n' | while read -r name; do
		find /sys/fs/cgroup -depth -type d -regex ".*/openshift-install-$name\(/.*\)?" -delete 2>/dev/null || true
	done
	rm -rf "$scratch"
}

if [ "${1-}" != --inside ]; then
	mkdir -p /var/lib/openshift-install
	# Not under /tmp, which may be too small or held in memory.
	scratch=$(mktemp -d /var/tmp/openshift-install-test.XXXXXX)
	mkdir "$scratch/clusters"
	trap clean_up EXIT
	trap 'exit 130' INT TERM
	unshare --net --mount --pid --fork --kill-child --mount-proc "$0" --inside "$scratch" "$@"
	exit
fi
scratch=$2
shift 2

ip link set lo up
# From a range kept for documentation: where rehearsed machines find this host.
ip address add 198.51.100.1/32 dev lo
mount --bind "$scratch/clusters" /var/lib/openshift-install
: >"$scratch/resolv.conf"
echo '127.0.0.1 localhost' >"$scratch/hosts"
mount --bind "$scratch/resolv.conf" /etc/resolv.conf
mount --bind "$scratch/hosts" /etc/hosts
# With the host's systemd out of sight, machines keep their cgroups beneath ours.
mount -t tmpfs tmpfs /run

unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY
export AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy AWS_EC2_METADATA_DISABLED=true CHECKPOINT_DISABLE=1
# With a file named, Google's libraries never look for a metadata server.
export GOOGLE_APPLICATION_CREDENTIALS=/dev/null GCE_METADATA_HOST=127.0.0.1:1
export DIGITALOCEAN_TOKEN=dummy DIGITALOCEAN_API_URL=http://127.0.0.1:1
export OPENSHIFT_INSTALL_TEST_ISOLATED=1

# No exec: as the first process, this shell reaps the machines that end.
"$@"
