#!/bin/sh
# Under cgroup v1, systemd takes a sandbox's process out of its devices cgroup, which is where runc looks for it.
# At its start, containerd 2 would take such a sandbox of containerd 1 for a leak, and the pod would restart.
cd /sys/fs/cgroup/pids 2>/dev/null || exit 0
find . -path './kubepods*' -name 'cri-containerd-*.scope' | while read -r scope; do
	devices=/sys/fs/cgroup/devices/$scope
	grep -qs . "$devices/cgroup.procs" && continue
	mkdir -p "$devices"
	while read -r process; do echo "$process" >"$devices/cgroup.procs"; done <"$scope/cgroup.procs"
done
