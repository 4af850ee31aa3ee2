#!/bin/sh
# systemd-resolved keeps names under .local from DNS, unless a routing domain names them.
# The domain needs servers of its own. On a link, NetworkManager would replace it at the next lease.
set -eu
until servers=$(sed -n 's/^nameserver //p' /run/systemd/resolve/resolv.conf | xargs) && [ -n "$servers" ]; do
	sleep 1
done
mkdir -p /run/systemd/resolved.conf.d
printf '[Resolve]\nDNS=%s\nDomains=~%s\n' "$servers" '{{ .Domain }}' >/run/systemd/resolved.conf.d/50-cluster.conf
systemctl try-restart systemd-resolved.service
