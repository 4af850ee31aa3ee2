#!/bin/sh
# Ignition gives up on a cut download, so the agent is fetched here, for as long as it takes.
set -eu
mkdir -p /opt/cluster/release
cd /opt/cluster/release

pause=0.2
until [ -e cluster-agent ] && sha256sum --check --quiet /etc/cluster/cluster-agent.sha256; do
	if [ -e cluster-agent ]; then
		echo "cluster-agent does not match its digest; fetching it again" >&2
		rm cluster-agent
		sleep 2
	fi
	curl --config /etc/cluster/fetch-agent.curl --output cluster-agent || { sleep "$pause" && pause=1; }
done

install -m 0755 cluster-agent ../bin/cluster-agent.new
sync cluster-agent ../bin/cluster-agent.new
mv ../bin/cluster-agent.new ../bin/cluster-agent
